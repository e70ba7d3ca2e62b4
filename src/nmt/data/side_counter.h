#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nmt/text/segmenter.h"
#include "nmt/text/token_survey.h"

namespace nmt {

struct SideOptions {
  int vocab_size = 50000;
  int min_frequency = 0;
  int seq_length = 50;
  std::string vocab;  // The vocabulary comes from this file, if one is named.
  std::string subword_model;

  // Whether a vocabulary made with these options may leave out pieces of this model that the text has.
  [[nodiscard]] bool may_drop_pieces(const Subwords& subwords) const {
    return min_frequency > 0 ? min_frequency > 1 : vocab_size > 0 && vocab_size < subwords.size();
  }
};

// Gives the tokens of one side of a corpus their ids and counts them. Chunks join it in order, so the ids of a
// vocabulary that grows follow the words' first appearances.
class SideCounter {
 public:
  SideCounter(Vocabulary& vocabulary, bool grows)
      : vocabulary_(vocabulary), grows_(grows), first_new_(vocabulary.size()) {}

  // Turns a chunk's ids in its own vocabulary into the side's, and its sentence ends into the whole corpus's.
  void join(const Vocabulary& own, std::vector<WordId>& words, std::vector<std::int64_t>& ends);
  // Replaces a vocabulary of every word by the one that the options ask for, most frequent first. With subwords it also
  // has the model's alphabet. Returns the final id of each id that was handed out.
  [[nodiscard]] std::vector<WordId> finish(const SideOptions& options, const Segmenter& segmenter);

  // The survey is complete after `finish`.
  [[nodiscard]] const TokenSurvey& survey() const { return survey_; }

 private:
  [[nodiscard]] std::vector<WordId> choose_words(const SideOptions& options, const Segmenter& segmenter);

  Vocabulary& vocabulary_;
  bool grows_;
  WordId first_new_;  // The words before it were there at the start. They keep their ids, and count against no limit.
  std::vector<std::int64_t> counts_;
  std::int64_t tokens_ = 0;
  TokenSurvey survey_;
};

}  // namespace nmt
