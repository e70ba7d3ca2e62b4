#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nmt/data/batch.h"
#include "nmt/data/pair_reader.h"
#include "nmt/text/vocabulary.h"

namespace nmt {

struct SideOptions {
  int vocab_size = 50000;
  int min_frequency = 0;
  int seq_length = 50;
  std::string vocab;  // a file to take the vocabulary from
  std::string subword_model;
};

struct CorpusOptions {
  SideOptions source;
  SideOptions target;
};

// Sentence pairs as word ids. Pairs with an empty or an overlong side are left out.
class Corpus {
 public:
  struct Reading {
    bool makes_source_vocabulary = false;  // from the pairs that are kept
    bool makes_target_vocabulary = false;
    bool keeps_references = false;
  };

  static Corpus read(PairReader& pairs, const CorpusOptions& options, Reading how, Vocabularies& vocabularies,
                     Log& log);

  // A pair's target as it was written, if the corpus was read so.
  [[nodiscard]] const std::string& reference(int pair) const { return references_.at(pair); }
  [[nodiscard]] int size() const { return static_cast<int>(lines_.size()); }
  [[nodiscard]] Example operator[](int pair) const { return {source_[pair], target_[pair], lines_[pair]}; }
  [[nodiscard]] TokenCounts tokens() const { return {std::ssize(source_.words), std::ssize(target_.words) + size()}; }
  [[nodiscard]] Batch batch(std::span<const int> pairs) const;

  // Changes with any id, length or line number.
  [[nodiscard]] std::string fingerprint() const;

 private:
  struct Side {
    std::vector<WordId> words;
    std::vector<std::int64_t> ends;

    [[nodiscard]] std::span<const WordId> operator[](int sentence) const {
      return {words.begin() + (sentence == 0 ? 0 : ends[sentence - 1]), words.begin() + ends[sentence]};
    }
  };

  Side source_;
  Side target_;
  std::vector<std::int64_t> lines_;
  std::vector<std::string> references_;
};

}  // namespace nmt
