#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "kernels/operations.h"
#include "kernels/random.h"
#include "profiler/profiler.h"

// The sparse gradient of a softmax. With K = kSparseEntries, a probability p below 1/K enters the gradient as 1/K with
// the chance pK, and else as 0. So the gradient has no bias, and a row has at most K entries on average. The target's
// entry and the term of the label smoothing, which has rank one, stay exact.
namespace nmt::kernels {

constexpr int kSparseEntries = 128;
constexpr float kSmallestSparseEntry = 1.0F / kSparseEntries;

// A row's draws follow a Weyl sequence over the words. Each draw alone is uniform, which is all that the mean needs,
// and together they spread the entries more evenly than independent ones would.
// A shard's stream starts at its first word, so it draws as the whole softmax would.
inline std::uint32_t sparse_stream(const GeneratorLoss& loss, int row) {
  return dropout_stream(loss.sparse_keys.data[row], -2) + static_cast<std::uint32_t>(loss.first_word) * kMixStride;
}

// A word is kept if its probability is above this threshold, which lies between 0 and 1/K.
constexpr float kSparseThresholdStep = kSmallestSparseEntry / 0x1p31F;
constexpr float sparse_threshold(std::uint32_t stream, int word) {
  return static_cast<float>((stream + static_cast<std::uint32_t>(word) * kMixStride) >> 1U) * kSparseThresholdStep;
}

template <typename T>
constexpr T sparse_entry(T probability, std::uint32_t stream, int word) {
  return probability > sparse_threshold(stream, word) ? std::max<T>(probability, kSmallestSparseEntry) : 0;
}

// The sparse passes have this node below generator.bwd and criterion.bwd, since they cost unlike the dense ones.
constexpr std::string_view kSparseNode = "sparse";

// Counts the two sparse products. The model counts all other work, but only a back end knows the number of entries.
inline void count_sparse_products(profiler::Profiler* profiler, const GeneratorLoss& loss, std::int64_t entries) {
  if (profiler == nullptr) return;
  const auto terms = static_cast<double>(entries);
  const double words = loss.weight_gradient.rows;
  const double rows = loss.inputs.rows;
  const double smoothing_terms = loss.label_smoothing > 0 ? words + rows : 0;
  const double values = (2 * rows + words + std::min(words, terms + smoothing_terms)) * loss.inputs.cols + 4 * terms;
  profiler->count(
      {.operations = 4 * (terms + smoothing_terms) * loss.inputs.cols, .bytes = values * sizeof(float), .steps = 2},
      {"generator", "bwd", kSparseNode});
}

}  // namespace nmt::kernels
