#pragma once

#include <cstdint>

#include "nmt/base/log.h"
#include "nmt/metrics/word_errors.h"
#include "nmt/text/token_survey.h"

namespace nmt {

// Scores translations against references, and notices what would make those scores mean less than they seem to.
class CorpusScorer {
 public:
  explicit CorpusScorer(BleuTokenizer tokenizer)
      : chooses_(tokenizer == BleuTokenizer::automatic), tokenizer_(chooses_ ? BleuTokenizer::mteval_13a : tokenizer) {}

  void add(std::string_view hypothesis, References references);
  // Both look at text as `add` does, for the tokeniser and the pitfalls, and score nothing.
  void survey_hypothesis(std::string_view hypothesis);
  void survey_references(References references);

  [[nodiscard]] double bleu() const { return (tokenizer() == tokenizer_ ? bleu_ : character_bleu_).score(); }
  // Returns the tokeniser that `bleu` goes by, which is never `automatic`.
  [[nodiscard]] BleuTokenizer tokenizer() const {
    return chooses_ && reference_words_.lacks_spaces() ? BleuTokenizer::characters : tokenizer_;
  }
  [[nodiscard]] double chrf() const { return chrf_.score(); }
  // Returns the percentage of lines that are right as a whole, which is the measure for a word list.
  [[nodiscard]] double accuracy() const { return 100 - wrong_entries_.score(); }

  void warn_of_pitfalls(bool uses_bleu, Log& log) const;

 private:
  bool chooses_;
  BleuTokenizer tokenizer_;
  Bleu bleu_;
  Bleu character_bleu_;
  ChrF chrf_;
  WordErrors wrong_entries_;
  TokenSurvey reference_words_;
  std::int64_t marked_hypotheses_ = 0;
  std::int64_t unnormalised_references_ = 0;
};

}  // namespace nmt
