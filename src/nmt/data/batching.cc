#include "nmt/data/batching.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "nmt/base/errors.h"
#include "nmt/data/shuffle.h"

namespace nmt {
namespace {

// A counting sort is stable, and linear in the number of items.
template <typename T, class Length>
void sort_by_length(std::vector<T>& items, const Length& length) {
  std::vector<int> places(kMaxSentenceTokens + 1);
  for (const T& item : items) ++places[length(item)];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0);
  std::vector<T> sorted(items.size());
  for (const T& item : items) sorted[places[length(item)]++] = item;
  items = std::move(sorted);
}

}  // namespace

Batches::Batches(Corpus corpus, const BatchOptions& options, std::uint64_t seed)
    : corpus_(std::move(corpus)),
      seed_(seed),
      starts_{0},
      group_size_(options.accum_count * options.ranks),
      curriculum_(options.curriculum) {
  const std::vector<int> file_ends = options.corpus_weights.empty() ? std::vector{corpus_.size()} : corpus_.file_ends();
  arrange_pairs(options.sort, file_ends);
  std::int64_t longest = lengths_.empty() ? 0 : lengths_[0].source;
  for (int next = 1; next < corpus_.size(); ++next) {
    const int size = next - starts_.back() + 1;  // The batch would have this size if the next pair joined.
    const std::int64_t length = lengths_[next].source;
    longest = std::max(longest, length);
    const bool too_large =
        size > options.max_batch_size || (options.max_tokens > 0 && size * longest > options.max_tokens);
    const bool starts_file = std::ranges::binary_search(file_ends, next);
    if (too_large || starts_file || (!options.uneven_batches && length != lengths_[next - 1].source)) {
      starts_.push_back(next);
      longest = length;
    }
  }
  starts_.push_back(corpus_.size());

  for (int i = 0; i < size(); ++i) {
    constexpr std::int64_t kMaxPositions = 10'000'000;
    const auto [sources, targets] = lengths(i);
    const std::int64_t positions = std::ssize(sources) * std::max(std::ranges::max(sources), std::ranges::max(targets));
    if (positions > kMaxPositions)
      throw Error("a batch of {} positions is past the limit of {}. Lower -max_batch_size", positions, kMaxPositions);
  }

  form_groups(file_ends, options);
}

void Batches::form_groups(const std::vector<int>& file_ends, const BatchOptions& options) {
  const std::vector<double>& weights = options.corpus_weights;
  grouped_.resize(size());
  std::iota(grouped_.begin(), grouped_.end(), 0);
  std::vector<TokenCounts> tokens(group_size_ > 1 ? size() : 0);
  for (int i = 0; i < std::ssize(tokens); ++i) tokens[i] = batch_tokens(i);

  std::vector<CorpusMix::File> files;
  for (const int file_end : file_ends) {
    const int first = file_starts_.back();
    const int end = file_starts_.emplace_back(std::ranges::lower_bound(starts_, file_end) - starts_.begin());
    if (group_size_ > 1)
      std::ranges::stable_sort(grouped_.begin() + first, grouped_.begin() + end, {},
                               [&](int batch) { return tokens[batch].both(); });
    for (int start = first; start < end; start += group_size_) group_starts_.push_back(start);
    files.push_back({file_end - starts_[first], (end - first + group_size_ - 1) / group_size_,
                     weights.empty() ? 1 : weights.at(files.size())});
  }
  group_starts_.push_back(size());
  Sampling sampling = options.sampling;
  sampling.stored_epochs = corpus_.epochs();
  mix_ = CorpusMix(std::move(files), seed_, sampling);
}

void Batches::arrange_pairs(bool sort, const std::vector<int>& file_ends) {
  struct Item {
    int pair = 0;
    Lengths lengths;
  };
  std::vector<Item> items(corpus_.size());
  for (int pair = 0; pair < corpus_.size(); ++pair) {
    items[pair] = {
        pair,
        {static_cast<std::uint16_t>(corpus_.length(pair, 0)), static_cast<std::uint16_t>(corpus_.length(pair, 1))}};
  }
  shuffle_items(items, seed_, 0);
  if (sort) {
    sort_by_length(items, [](const Item& item) { return item.lengths.target; });
    sort_by_length(items, [](const Item& item) { return item.lengths.source; });
  }
  if (file_ends.size() > 1)
    std::ranges::stable_sort(items, {},
                             [&](const Item& item) { return std::ranges::upper_bound(file_ends, item.pair); });
  pairs_.reserve(items.size());
  lengths_.reserve(items.size());
  for (const Item& item : items) {
    pairs_.push_back(item.pair);
    lengths_.push_back(item.lengths);
  }
}

std::pair<std::vector<int>, std::vector<int>> Batches::lengths(int index) const {
  std::vector<int> sources(pairs(index).size());
  std::vector<int> targets(sources.size());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    sources[i] = lengths_[starts_[index] + i].source;
    targets[i] = lengths_[starts_[index] + i].target + 1;
  }
  return {std::move(sources), std::move(targets)};
}

TokenCounts Batches::batch_tokens(int index) const {
  TokenCounts tokens;
  for (int i = starts_[index]; i < starts_[index + 1]; ++i) tokens += {lengths_[i].source, lengths_[i].target + 1};
  return tokens;
}

Batch Batches::operator[](int index) const { return corpus_.batch(pairs(index)); }

std::span<const int> Batches::group(int index) const {
  return {grouped_.begin() + group_starts_[index], grouped_.begin() + group_starts_[index + 1]};
}

TokenCounts Batches::group_tokens(int index) const {
  TokenCounts tokens;
  for (const int batch : group(index)) tokens += batch_tokens(batch);
  return tokens;
}

TokenCounts Batches::epoch_tokens(int epoch) const {
  TokenCounts tokens;
  for (const int group : mix_.groups_of(epoch)) tokens += group_tokens(group);
  return tokens;
}

std::vector<std::int64_t> Batches::count_target_words(int vocabulary_size) const {
  // Many versions of the same pairs tell no more than one does.
  const int most_pairs = std::min(1'000'000, static_cast<int>(std::ceil(corpus_.size() / corpus_.epochs())));
  std::vector<double> sums(vocabulary_size);
  for (int file = 0; file + 1 < std::ssize(file_starts_); ++file) {
    // The batches are cut file by file, so a file's place among them is its place in the corpus.
    const std::vector<double> means = corpus_.target_words_per_pair(vocabulary_size, starts_[file_starts_[file]],
                                                                    starts_[file_starts_[file + 1]], most_pairs);
    for (int word = 0; word < vocabulary_size; ++word) sums[word] += mix_.share(file) * means[word];
  }
  std::vector<std::int64_t> counts;
  for (const double sum : sums) counts.push_back(std::llround(sum * most_pairs));
  return counts;
}

BatchShape Batches::group_shape(int index) const {
  BatchShape shape;
  for (const int batch : group(index)) {
    const auto [sources, targets] = lengths(batch);
    shape.add(sources, targets);
  }
  return shape;
}

std::vector<int> Batches::order(int epoch) const {
  std::vector<int> order = mix_.groups_of(epoch);
  shuffle_items(order, seed_, epoch);
  if (epoch > curriculum_) return order;
  std::vector<double> mean_lengths(groups());
  for (const int index : order) {
    const BatchShape shape = group_shape(index);
    mean_lengths[index] = static_cast<double>(shape.tokens.source) / shape.sentences;
  }
  std::ranges::stable_sort(order, {}, [&](int index) { return mean_lengths[index]; });
  return order;
}

}  // namespace nmt
