#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "nmt/text/vocabulary.h"

namespace nmt {

// A view of one sentence pair, without BOS or EOS.
struct Example {
  std::span<const WordId> source;  // A source is never empty.
  std::span<const WordId> target;
  std::int64_t line = 0;                          // Lines count from 1 through the corpus's files.
  std::shared_ptr<const void> storage;            // Words that were read for this example alone are kept alive here.
  std::array<std::span<const WordId>, 2> labels;  // [source, target][tokens][features]

  // Returns the labels of one token of a side, with one for each of its features.
  [[nodiscard]] std::span<const WordId> labels_of(int side, int token, int features) const {
    return labels.at(side).subspan(static_cast<std::size_t>(token) * features, features);
  }
};

using Batch = std::vector<Example>;

inline std::vector<int> source_lengths(const Batch& batch) {
  std::vector<int> lengths;
  for (const Example& example : batch) lengths.push_back(static_cast<int>(example.source.size()));
  return lengths;
}

// The decoder takes a time step for each word, and one for EOS.
inline std::vector<int> target_lengths(const Batch& batch) {
  std::vector<int> lengths;
  for (const Example& example : batch) lengths.push_back(static_cast<int>(example.target.size()) + 1);
  return lengths;
}

// Appends the words of one side of all the batches to the given ones.
inline std::vector<WordId> words_of(const std::vector<Batch>& batches, std::span<const WordId> Example::* side,
                                    std::vector<WordId> words) {
  for (const Batch& batch : batches) {
    for (const Example& example : batch) words.insert(words.end(), (example.*side).begin(), (example.*side).end());
  }
  return words;
}

// Does the same for one feature's labels.
inline std::vector<WordId> labels_of(const std::vector<Batch>& batches, int side, int feature, int features,
                                     std::vector<WordId> labels) {
  for (const Batch& batch : batches) {
    for (const Example& example : batch) {
      const std::span<const WordId> all = example.labels.at(side);
      for (std::size_t i = feature; i < all.size(); i += features) labels.push_back(all[i]);
    }
  }
  return labels;
}

struct TokenCounts {
  std::int64_t source = 0;
  std::int64_t target = 0;  // Each sentence's EOS counts too.

  [[nodiscard]] double both() const { return static_cast<double>(source + target); }

  TokenCounts& operator+=(TokenCounts other) {
    source += other.source;
    target += other.target;
    return *this;
  }

  void add(const Batch& batch) {
    for (const Example& example : batch) {
      source += std::ssize(example.source);
      target += std::ssize(example.target) + 1;
    }
  }
};

// The sizes that decide how long a batch takes, or the batches of one update.
struct BatchShape {
  int sentences = 0;
  TokenCounts tokens;
  int source_steps = 0;  // Each batch takes as many time steps as its longest sentence has tokens.
  int target_steps = 0;

  void add(const std::vector<int>& sources, const std::vector<int>& targets) {
    sentences += static_cast<int>(sources.size());
    for (std::size_t i = 0; i < sources.size(); ++i) tokens += {sources[i], targets[i]};
    source_steps += std::ranges::max(sources);
    target_steps += std::ranges::max(targets);
  }
};

}  // namespace nmt
