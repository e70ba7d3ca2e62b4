#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "nmt/data/pair_reader.h"
#include "nmt/text/vocabulary.h"

namespace nmt {

constexpr int kMaxSentenceTokens = 10'000;

struct SideOptions {
  int vocab_size = 50000;
  int min_frequency = 0;
  int seq_length = 50;
  std::string vocab;  // It names a file to take the vocabulary from.
  std::string subword_model;
};

struct CorpusOptions {
  SideOptions source;
  SideOptions target;
};

struct Reading {
  bool makes_source_vocabulary = false;  // A vocabulary is made from the pairs that are kept.
  bool makes_target_vocabulary = false;
  bool keeps_references = false;
  int threads = 1;  // They change no result.
};

// A run of the pairs that are kept. Arrays of two hold the source, then the target.
struct EncodedPairs {
  std::array<std::vector<WordId>, 2> words;
  // Each sentence ends there among its side's words in the whole corpus.
  std::array<std::vector<std::int64_t>, 2> ends;
  std::vector<std::int64_t> lines;
  std::vector<std::string> references;
};

// For each side, it gives the final id of each id that was handed out.
using Renumbering = std::array<std::vector<WordId>, 2>;

// Turns text into ids in one pass, and hands them to `sink` in order. Pairs with an empty or an overlong side are left
// out. A vocabulary that is made on the way gets its order and its size only at the end, hence the renumbering.
[[nodiscard]] Renumbering encode_pairs(PairReader& pairs, const CorpusOptions& options, Reading how,
                                       Vocabularies& vocabularies, Log& log,
                                       const std::function<void(const EncodedPairs&)>& sink);

}  // namespace nmt
