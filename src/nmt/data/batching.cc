#include "nmt/data/batching.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/random.h"
#include "nmt/errors.h"

namespace nmt {
namespace {

// Not std::shuffle, whose result differs between standard libraries: a run may resume on another machine.
std::vector<int> permutation(int size, std::uint64_t seed, std::uint64_t round) {
  std::vector<int> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (std::uint64_t left = size; left > 1; --left) {
    std::swap(order[left - 1], order[kernels::hash_counters({seed, round, left}) % left]);
  }
  return order;
}

}  // namespace

Batches::Batches(Corpus corpus, const BatchOptions& options, std::uint64_t seed)
    : corpus_(std::move(corpus)),
      seed_(seed),
      pairs_(permutation(corpus_.size(), seed, 0)),
      starts_{0},
      group_size_(options.accum_count) {
  const auto source_length = [&](int pair) { return std::ssize(corpus_[pair].source); };
  std::ranges::stable_sort(pairs_, {},
                           [&](int pair) { return std::pair(source_length(pair), corpus_[pair].target.size()); });

  for (int next = 1; next < corpus_.size(); ++next) {
    const int size = next - starts_.back() + 1;  // if the next pair joined
    const std::int64_t length = source_length(pairs_[next]);
    const bool too_large =
        size > options.max_batch_size || (options.max_tokens > 0 && size * length > options.max_tokens);
    if (too_large || (!options.uneven_batches && length != source_length(pairs_[next - 1]))) starts_.push_back(next);
  }
  starts_.push_back(corpus_.size());

  for (int i = 0; i < size(); ++i) {
    constexpr std::int64_t kMaxPositions = 10'000'000;
    const Batch batch = (*this)[i];
    const std::int64_t positions =
        std::ssize(batch) * std::max(std::ranges::max(source_lengths(batch)), std::ranges::max(target_lengths(batch)));
    if (positions > kMaxPositions)
      throw Error("a batch of {} positions is past the limit of {}. Lower -max_batch_size", positions, kMaxPositions);
  }

  grouped_.resize(size());
  std::iota(grouped_.begin(), grouped_.end(), 0);
  if (group_size_ == 1) return;
  std::vector<TokenCounts> tokens(size());
  for (int i = 0; i < size(); ++i) tokens[i].add((*this)[i]);
  std::ranges::stable_sort(grouped_, {}, [&](int batch) { return tokens[batch].both(); });
}

Batch Batches::operator[](int index) const { return corpus_.batch(pairs(index)); }

std::span<const int> Batches::group(int index) const {
  const int first = index * group_size_;
  return std::span(grouped_).subspan(first, std::min(group_size_, size() - first));
}

TokenCounts Batches::group_tokens(int index) const {
  TokenCounts tokens;
  for (const int batch : group(index)) tokens.add((*this)[batch]);
  return tokens;
}

std::vector<int> Batches::order(int epoch) const { return permutation(groups(), seed_, epoch); }

}  // namespace nmt
