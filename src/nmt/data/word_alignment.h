#pragma once

#include <array>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "nmt/data/corpus.h"

namespace nmt {

// A word of a sentence, as the tokens from `first` up to `end`. In a script without spaces, each piece is one.
struct WordRun {
  int first = 0;
  int end = 0;
  int type = -1;  // Equal words of one side share this number. A word that the sample lacks has none.
};

struct WordLink {
  WordRun source;
  WordRun target;
};

// Aligns the words of a corpus of subwords by their Dice coefficient. That finds only some of a pair's links, but they
// are nearly all right, and it needs no training.
class WordAligner {
 public:
  // Learns from pairs that are spread evenly over the corpus.
  WordAligner(const Corpus& corpus, const Vocabularies& vocabularies);

  // Returns the words that are each other's best match, in the source's order.
  [[nodiscard]] std::vector<WordLink> links_of(const Example& pair) const;
  [[nodiscard]] int source_types() const { return static_cast<int>(types_[0].size()); }

 private:
  enum class Piece : std::uint8_t { sign, starts_word, continues_word, whole_word };
  struct Partner {
    int type;
    float dice;
  };

  [[nodiscard]] std::vector<WordRun> runs_of(std::span<const WordId> ids, int side) const;
  [[nodiscard]] std::vector<int> add_types(std::span<const WordId> ids, int side);
  void find_partners(const std::array<std::vector<std::vector<int>>, 2>& sentences);

  std::array<std::vector<Piece>, 2> pieces_;  // [side][vocabulary]
  std::array<std::unordered_map<std::u32string, int>, 2> types_;
  std::vector<std::vector<Partner>> partners_;  // [source types] the target words that may translate it
};

}  // namespace nmt
