#pragma once

#include <vector>
#include "nmt/base/log.h"
#include "nmt/programs/translate/translate_options.h"

namespace nmt {

// Logs translations and their scores as OpenNMT does, and measures them against the references.
class TranslationLog {
 public:
  TranslationLog(const TranslateOptions& options, Log& log)
      : options_(options), log_(log), bleu_(options.bleu_tokenize) {}

  void add(std::int64_t first_line, const std::vector<TextTranslation>& translations);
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
  Bleu bleu_;
  ChrF chrf_;
};

}  // namespace nmt
