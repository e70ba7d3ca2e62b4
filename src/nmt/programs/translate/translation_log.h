#pragma once

#include <vector>
#include "nmt/base/log.h"
#include "nmt/programs/translate/translation_input.h"
#include "nmt/translate/corpus_scorer.h"

namespace nmt {

// Logs translations and their scores as OpenNMT does, and measures them against the references.
class TranslationLog {
 public:
  TranslationLog(const TranslateOptions& options, Log& log)
      : options_(options), log_(log), scorer_(options.bleu_tokenize) {}

  void add(const InputWindow& window, const std::vector<TextTranslation>& translations);
  void log_totals() const;

 private:
  struct Total {
    double score = 0;
    std::size_t words = 0;
  };

  void count(const TextTranslation& translation);
  void log_sentence(std::int64_t line, const TextTranslation& translation) const;

  const TranslateOptions& options_;
  Log& log_;
  Total predicted_;
  Total gold_;
  CorpusScorer scorer_;
};

}  // namespace nmt
