#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "nmt/data/pair_reader.h"
#include "nmt/data/side_counter.h"
#include "nmt/text/vocabularies.h"

namespace nmt {

constexpr int kMaxSentenceTokens = 10'000;

struct CorpusOptions {
  SideOptions source;
  SideOptions target;

  [[nodiscard]] const SideOptions& side(int index) const { return index == 0 ? source : target; }
  // Returns these options for a validation set, which must not lose its hardest pairs.
  [[nodiscard]] CorpusOptions for_any_length() const {
    CorpusOptions options = *this;
    options.source.seq_length = options.target.seq_length = kMaxSentenceTokens;
    return options;
  }
};

struct EncodingPlan {
  bool makes_source_vocabulary = false;  // A vocabulary is made from the pairs that are kept.
  bool makes_target_vocabulary = false;
  bool checks_word_lists = false;  // A vocabulary from a file must have a word of these pairs.
  bool makes_features = false;     // Each side has as many features as its first word has labels.
  bool keeps_references = false;
  int threads = 1;  // Threads change no result.
};

// A run of the pairs that are kept. Arrays of two hold the source, then the target.
struct EncodedPairs {
  std::array<std::vector<WordId>, 2> words;
  // Each sentence ends there among its side's words in the whole corpus.
  std::array<std::vector<std::int64_t>, 2> ends;
  std::array<std::vector<WordId>, 2> labels;  // Each is [tokens][features].
  std::vector<std::int64_t> lines;
  std::vector<std::string> references;
};

struct EncodingResult {
  std::array<std::vector<WordId>, 2> new_ids;  // Each id that was handed out finds its final id here.
  std::array<UnknownTokens, 2> unknown;
  std::array<std::vector<std::vector<WordId>>, 2> new_labels;  // Each feature has the same for its labels.

  // Gives their final ids to a side's labels, of which the first has this index in the corpus.
  void renumber_labels(int side, std::uint64_t first, std::span<WordId> labels) const {
    const std::vector<std::vector<WordId>>& features = new_labels.at(side);
    for (WordId& label : labels) label = features[first++ % features.size()][label];
  }
};

// Turns text into ids, and hands them to `sink` in order. Pairs with an empty or an overlong side are left out. A
// vocabulary that is made on the way gets its order and its size only at the end, hence the new ids.
[[nodiscard]] EncodingResult encode_pairs(PairReader& pairs, const CorpusOptions& options, EncodingPlan plan,
                                          Vocabularies& vocabularies, Log& log,
                                          const std::function<void(const EncodedPairs&)>& sink);

}  // namespace nmt
