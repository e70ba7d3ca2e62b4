#pragma once

#include <vector>

#include "nmt/text/vocabulary.h"

namespace nmt {

constexpr int kMaxBeamSize = 1000;
constexpr int kMbrTopK = 10;

struct SearchOptions {
  int beam_size = 5;
  int max_sent_length = 250;
  int n_best = 1;
  int min_sent_length = 1;
  double max_length_ratio = 0;  // Unless 0, a translation has at most this many tokens for each of its source's.
  int length_allowance = 0;     // With a ratio, it may have this many more.
  double length_ratio = 0;      // A translation should have this many tokens for each of its source's.
  double length_norm = 0;
  double coverage_norm = 0;
  double eos_norm = 0;
  int max_num_unks = -1;       // With -1 there is no limit.
  int block_ngram_repeat = 0;  // Unless 0, no run of this many tokens comes twice.
  int sampling_topk = 1;       // Above 1, `n_best` samples take the place of the beam.
  double sampling_temperature = 1;
  int mbr = 0;  // Unless 0, the search returns this many samples, for its caller to choose among.
  int seed = 3435;
  bool keeps_attention = false;
  std::vector<WordId> blank_words;  // These spell nothing, so a hypothesis needs another word before it may end.
  bool needs_scores = true;         // Otherwise the hypotheses' scores may mean nothing.

  [[nodiscard]] bool samples() const { return sampling_topk > 1 || mbr > 0; }
  // Whether the user gets the samples as they are drawn.
  [[nodiscard]] bool returns_samples() const { return samples() && mbr == 0; }
  // A sample's token is one of this many.
  [[nodiscard]] int top_k() const { return sampling_topk > 1 ? sampling_topk : kMbrTopK; }
  // Says how many hypotheses the search returns at most.
  [[nodiscard]] int results() const { return mbr > 0 ? mbr : n_best; }
  // Says how many hypotheses a sentence has at most in one step.
  [[nodiscard]] int width() const { return samples() ? results() : beam_size; }
  // Says how many of each row's best words the search must see, besides any that it has barred.
  [[nodiscard]] int choices() const { return (samples() ? top_k() : beam_size) + static_cast<int>(blank_words.size()); }
  // Without a normalisation scores only fall, so a hypothesis that is behind a finished one could never win.
  [[nodiscard]] bool scores_can_rise() const { return length_norm > 0 || coverage_norm > 0; }
  [[nodiscard]] bool normalises() const { return scores_can_rise() || eos_norm > 0; }
  [[nodiscard]] bool needs_attention() const { return keeps_attention || coverage_norm > 0; }
  // One hypothesis compares only the words of one row, so it needs no softmax unless EOS has a weight of its own.
  [[nodiscard]] bool needs_softmax() const { return needs_scores || width() > 1 || eos_norm > 0; }
};

}  // namespace nmt
