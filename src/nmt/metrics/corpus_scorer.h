#pragma once

#include <cstdint>

#include "nmt/base/log.h"
#include "nmt/metrics/metrics.h"
#include "nmt/text/token_survey.h"

namespace nmt {

// Scores translations against references, and notices what would make those scores mean less than they seem to.
class CorpusScorer {
 public:
  explicit CorpusScorer(BleuTokenizer tokenizer) : tokenizer_(tokenizer), bleu_(tokenizer) {}

  void add(std::string_view hypothesis, References references);
  [[nodiscard]] double bleu() const { return bleu_.score(); }
  [[nodiscard]] double chrf() const { return chrf_.score(); }

  void warn_of_pitfalls(bool uses_bleu, Log& log) const;

 private:
  BleuTokenizer tokenizer_;
  Bleu bleu_;
  ChrF chrf_;
  TokenSurvey reference_words_;
  std::int64_t marked_hypotheses_ = 0;
  std::int64_t unnormalised_references_ = 0;
};

}  // namespace nmt
