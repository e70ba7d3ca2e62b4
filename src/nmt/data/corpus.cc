#include "nmt/data/corpus.h"

#include <algorithm>
#include <utility>

#include "nmt/data/fingerprint.h"

namespace nmt {
namespace {

struct PairsInMemory final : PairStore {
  [[nodiscard]] Batch batch(std::span<const int> pairs) const override {
    Batch batch;
    for (const int pair : pairs) {
      batch.push_back({.source = words(0, pair, pair + 1),
                       .target = words(1, pair, pair + 1),
                       .line = all.lines[pair],
                       .labels = {labels(0, pair), labels(1, pair)}});
    }
    return batch;
  }

  [[nodiscard]] std::vector<WordId> targets(int first, int end) const override {
    const std::span<const WordId> run = words(1, first, end);
    return {run.begin(), run.end()};
  }

  [[nodiscard]] std::span<const WordId> words(int side, int first, int end) const {
    return std::span(all.words[side])
        .first(all.ends[side][end - 1])
        .subspan(all.ends[side][first] - lengths[side][first]);
  }

  [[nodiscard]] std::span<const WordId> labels(int side, int pair) const {
    const std::size_t features = all.labels[side].size() / all.words[side].size();
    return std::span(all.labels[side]).first(all.ends[side][pair] * features).last(lengths[side][pair] * features);
  }

  EncodedPairs all;
};

}  // namespace

Corpus Corpus::read(PairReader& pairs, const CorpusOptions& options, EncodingPlan plan, Vocabularies& vocabularies,
                    Log& log) {
  const auto append = [](auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); };
  const auto store = std::make_shared<PairsInMemory>();
  EncodedPairs& all = store->all;
  const EncodingResult result = encode_pairs(pairs, options, plan, vocabularies, log, [&](const EncodedPairs& more) {
    for (const int side : {0, 1}) {
      append(all.words[side], more.words[side]);
      append(all.ends[side], more.ends[side]);
      append(all.labels[side], more.labels[side]);
    }
    append(all.lines, more.lines);
    append(store->references, more.references);
  });

  Fingerprint fingerprint;
  const auto add_array = [&](const auto& values) {
    fingerprint.add(std::as_bytes(std::span(values)));
    fingerprint.end_array();
  };
  add_array(all.lines);
  for (const int side : {0, 1}) {
    for (WordId& word : all.words[side]) word = result.new_ids[side][word];
    add_array(all.words[side]);
    add_array(all.ends[side]);
    result.renumber_labels(side, 0, all.labels[side]);
    if (!all.labels[side].empty()) add_array(all.labels[side]);
    std::int64_t start = 0;
    for (const std::int64_t end : all.ends[side]) store->lengths[side].push_back(end - std::exchange(start, end));
  }
  store->tokens = {std::ssize(all.words[0]), std::ssize(all.words[1]) + std::ssize(all.lines)};
  for (const std::int64_t line : pairs.last_lines())
    store->file_ends.push_back(static_cast<int>(std::ranges::upper_bound(all.lines, line) - all.lines.begin()));
  store->fingerprint = fingerprint.text();
  store->unknown = result.unknown;
  return Corpus(store);
}

std::vector<double> Corpus::target_words_per_pair(int vocabulary_size, int first, int end, int max_pairs) const {
  constexpr int kRuns = 1000;
  const std::int64_t pairs = end - first;
  const std::int64_t counted = std::min<std::int64_t>(pairs, max_pairs);
  std::vector<double> counts(vocabulary_size);
  for (int run = 0; run < kRuns; ++run) {
    const auto start = static_cast<int>(first + pairs * run / kRuns);
    const auto length = static_cast<int>(counted * (run + 1) / kRuns - counted * run / kRuns);
    if (length == 0) continue;
    for (const WordId word : store_->targets(start, start + length)) ++counts[word];
    counts[kEos] += length;
  }
  for (double& count : counts) count /= static_cast<double>(counted);
  return counts;
}

}  // namespace nmt
