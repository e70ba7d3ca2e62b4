#pragma once

#include <cstdint>
#include <vector>

#include "nmt/data/corpus.h"

namespace nmt {

// How much text a corpus has, in a measure that does not depend on spaces, subwords or the script's bytes.
struct CorpusSize {
  std::int64_t pairs = 0;
  // Counts the characters of both sides. A Chinese, Japanese or Korean one says about as much as three letters do, and
  // counts as three.
  double characters = 0;
  int alphabet = 0;             // Counts the different characters of both sides. It is 0 if only the tokens are known.
  std::vector<int> file_pairs;  // Each of CorpusFiles::parts has this many pairs. A data file does not keep them apart.
  bool is_word_list = false;    // The lines of both sides are entries, and not sentences.
};

// Reads all pairs, and leaves them to be read again. Those with a side that is empty, or longer than `max_bytes`, would
// not be trained on and do not count.
[[nodiscard]] CorpusSize measure(PairReader& pairs, std::size_t max_bytes, TextRules rules);
// Gives the characters of the tokens, from a sample of the pairs.
[[nodiscard]] CorpusSize measure(const Corpus& corpus, const Vocabularies& vocabularies);

}  // namespace nmt
