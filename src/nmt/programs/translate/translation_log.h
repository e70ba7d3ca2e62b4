#pragma once

#include <vector>
#include "nmt/base/log.h"
#include "nmt/metrics/corpus_scorer.h"
#include "nmt/programs/translate/translation_input.h"
#include "nmt/translate/output_form.h"

namespace nmt {

// Logs translations and their scores as OpenNMT does, and measures them against the references.
class TranslationLog {
 public:
  TranslationLog(const TranslateOptions& options, OutputForm form, Log& log)
      : options_(options), log_(log), form_(form), scorer_(options.bleu_tokenize) {}

  void add(const InputWindow& window, const std::vector<TextTranslation>& translations);
  // Logs the totals, and writes them for -save_metrics.
  void finish() const;

 private:
  struct Total {
    void add(double sentence_score, std::size_t sentence_words) {
      *this = {score + sentence_score, words + sentence_words, sentences + 1};
    }

    double score = 0;
    std::size_t words = 0;
    std::size_t sentences = 0;
  };

  void save_metrics() const;
  void log_sentence(std::int64_t line, const TextTranslation& translation) const;

  const TranslateOptions& options_;
  Log& log_;
  OutputForm form_;
  Total predicted_;  // Every line counts here.
  Total gold_;
  CorpusScorer scorer_;
};

}  // namespace nmt
