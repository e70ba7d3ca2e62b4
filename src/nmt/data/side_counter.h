#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nmt/text/segmenter.h"
#include "nmt/text/token_survey.h"

namespace nmt {

// How a vocabulary is pruned. A frequency above 0 beats the size, and a size of 0 keeps all.
struct VocabularyLimits {
  int size = 0;
  int min_frequency = 0;

  // Whether the vocabulary may leave out pieces of this model that the text has.
  [[nodiscard]] bool may_drop_pieces(const Subwords& subwords) const {
    return min_frequency > 0 ? min_frequency > 1 : size > 0 && size < subwords.size();
  }
};

struct SideOptions {
  std::vector<int> vocab_size{50000};  // Both lists have an entry for the words, and may have one for each feature.
  std::vector<int> min_frequency{0};
  int seq_length = 50;
  std::string vocab;  // The vocabulary comes from this file, if one is named.
  std::string subword_model;

  [[nodiscard]] VocabularyLimits limits(std::size_t entry) const {
    const auto of = [&](const std::vector<int>& list) { return entry < list.size() ? list[entry] : 0; };
    return {of(vocab_size), of(min_frequency)};
  }
  [[nodiscard]] bool prunes_labels() const { return vocab_size.size() > 1 || min_frequency.size() > 1; }
};

// Gives the tokens of one side of a corpus, or one feature's labels, their ids and counts them. Chunks join it in
// order, so the ids of a vocabulary that grows follow the words' first appearances.
class SideCounter {
 public:
  SideCounter(Vocabulary& vocabulary, bool grows)
      : vocabulary_(vocabulary), grows_(grows), first_new_(vocabulary.size()) {}

  // Turns a chunk's ids in its own vocabulary into the side's.
  void join(const Vocabulary& own, std::vector<WordId>& words);
  // Replaces a vocabulary of every word by the one that the limits leave, most frequent first. With subwords it also
  // has the model's alphabet. Returns the final id of each id that was handed out.
  [[nodiscard]] std::vector<WordId> finish(VocabularyLimits limits, const Segmenter& segmenter);

  // The survey is complete after `finish`.
  [[nodiscard]] const TokenSurvey& survey() const { return survey_; }

 private:
  [[nodiscard]] std::vector<WordId> choose_words(VocabularyLimits limits, const Segmenter& segmenter);

  Vocabulary& vocabulary_;
  bool grows_;
  WordId first_new_;  // The words before it were there at the start. They keep their ids, and count against no limit.
  std::vector<std::int64_t> counts_;
  TokenSurvey survey_;
};

}  // namespace nmt
