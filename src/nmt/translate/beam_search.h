#pragma once

#include <functional>
#include <vector>

#include "nmt/model/decoder.h"
#include "nmt/translate/top_k_head.h"

namespace nmt {

constexpr int kMaxBeamSize = 1000;

struct SearchOptions {
  int beam_size = 5;
  int max_sent_length = 250;
  int n_best = 1;
  double length_norm = 0;
  double coverage_norm = 0;
  double eos_norm = 0;
  int max_num_unks = -1;  // With -1 there is no limit.
  bool keeps_attention = false;
  std::vector<WordId> blank_words;  // These spell nothing, so a hypothesis needs another word before it may end.
  bool uses_shortlist = false;
  bool needs_scores = true;  // Otherwise the hypotheses' scores may mean nothing.

  // Says how many of each row's best words the search must see.
  [[nodiscard]] int choices() const { return beam_size + static_cast<int>(blank_words.size()); }
  [[nodiscard]] bool needs_attention() const { return keeps_attention || coverage_norm > 0; }
  // Greedy search compares only the words of one row, so it needs no softmax unless EOS has a weight of its own.
  [[nodiscard]] bool needs_softmax() const { return needs_scores || beam_size > 1 || eos_norm > 0; }
};

struct Hypothesis {
  std::vector<WordId> words;  // EOS is left out.
  double score = 0;           // The score is the log-probability with EOS, after the options' normalisations.
  std::vector<std::vector<float>> attention;  // [words][source tokens]
};

using NextWords = std::function<TopKWords(const std::vector<Continuation>&)>;

// Returns up to `n_best` hypotheses, best first, for each of a batch's sentences, which leave the batch as they finish.
// None holds padding or BOS, or is empty. At the length cap a hypothesis must end, and is scored so.
[[nodiscard]] std::vector<std::vector<Hypothesis>> beam_search(const std::vector<int>& source_lengths,
                                                               const SearchOptions& options,
                                                               const NextWords& next_words,
                                                               profiler::Profiler* profiler = nullptr);

}  // namespace nmt
