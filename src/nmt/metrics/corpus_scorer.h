#pragma once

#include <cstdint>

#include "nmt/base/log.h"
#include "nmt/metrics/metrics.h"
#include "nmt/text/token_survey.h"

namespace nmt {

// Scores translations against references, and notices what would make those scores mean less than they seem to.
class CorpusScorer {
 public:
  explicit CorpusScorer(BleuTokenizer tokenizer)
      : chooses_(tokenizer == BleuTokenizer::automatic),
        tokenizer_(chooses_ ? BleuTokenizer::mteval_13a : tokenizer),
        bleu_(tokenizer_) {}

  void add(std::string_view hypothesis, References references);
  [[nodiscard]] double bleu() const { return (tokenizer() == tokenizer_ ? bleu_ : character_bleu_).score(); }
  // Returns the tokeniser that `bleu` goes by, which is never `automatic`.
  [[nodiscard]] BleuTokenizer tokenizer() const {
    return chooses_ && reference_words_.lacks_spaces() ? BleuTokenizer::characters : tokenizer_;
  }
  [[nodiscard]] double chrf() const { return chrf_.score(); }

  void warn_of_pitfalls(bool uses_bleu, Log& log) const;

 private:
  bool chooses_;
  BleuTokenizer tokenizer_;
  Bleu bleu_;
  Bleu character_bleu_{BleuTokenizer::characters};
  ChrF chrf_;
  TokenSurvey reference_words_;
  std::int64_t marked_hypotheses_ = 0;
  std::int64_t unnormalised_references_ = 0;
};

}  // namespace nmt
