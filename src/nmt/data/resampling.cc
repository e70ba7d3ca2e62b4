#include "nmt/data/resampling.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "kernels/random.h"
#include "nmt/base/errors.h"
#include "nmt/data/fingerprint.h"
#include "nmt/data/subword_sampler.h"
#include "nmt/data/tagged_example.h"

namespace nmt {
namespace {

// The number is part of a run's state. It depends on the corpus alone, so that a resumed run may move its -end_epoch.
int versions_of_each_pair(const std::vector<CorpusPart>& parts) {
  constexpr double kMostPairs = 500'000;
  double pairs = 0;
  for (const CorpusPart& part : parts) pairs += part.repeats * (part.end - part.first);
  return static_cast<int>(std::clamp(kMostPairs / pairs, 4.0, 40.0));
}

struct ResampledPairs final : PairStore {
  // A part's places are spread evenly over its pairs.
  [[nodiscard]] Example example(int place) const {
    const std::size_t file = std::ranges::upper_bound(file_ends, place) - file_ends.begin();
    const CorpusPart& part = parts[file];
    const int start = file == 0 ? 0 : file_ends[file - 1];
    const std::int64_t offset = std::int64_t{place - start} * (part.end - part.first) / (file_ends[file] - start);
    const Example pair = part.corpus.batch(std::array{part.first + static_cast<int>(offset)})[0];
    const std::uint64_t key = kernels::hash_counters({seed, static_cast<std::uint64_t>(place)});
    return with_tags(sampler ? sampler->sample(pair, key) : pair, part.tags);
  }

  [[nodiscard]] Batch batch(std::span<const int> pairs) const override {
    Batch batch;
    for (const int place : pairs) batch.push_back(example(place));
    return batch;
  }

  [[nodiscard]] std::vector<WordId> targets(int first, int end) const override {
    std::vector<int> places(end - first);
    std::iota(places.begin(), places.end(), first);
    return words_of({batch(places)}, &Example::target, {});
  }

  std::vector<CorpusPart> parts;
  std::optional<SubwordSampler> sampler;
  std::uint64_t seed = 0;
};

std::string fingerprint_of(const ResampledPairs& pairs) {
  Fingerprint fingerprint;
  for (const CorpusPart& part : pairs.parts) {
    fingerprint.add(std::as_bytes(std::span(part.corpus.fingerprint())));
    fingerprint.add(std::as_bytes(std::span(part.tags)));
  }
  fingerprint.add(std::as_bytes(std::span(pairs.file_ends)));
  for (const std::vector<std::uint16_t>& lengths : pairs.lengths) fingerprint.add(std::as_bytes(std::span(lengths)));
  fingerprint.end_array();
  return fingerprint.text();
}

}  // namespace

std::vector<CorpusPart> parts_of(const Corpus& corpus) {
  std::vector<CorpusPart> parts;
  for (const int end : corpus.file_ends().empty() ? std::vector{corpus.size()} : corpus.file_ends())
    parts.push_back({corpus, parts.empty() ? 0 : parts.back().end, end});
  return parts;
}

Corpus resampled(std::vector<CorpusPart> parts, const Vocabularies& vocabularies, double subword_dropout,
                 std::uint64_t seed) {
  const auto store = std::make_shared<ResampledPairs>();
  if (subword_dropout > 0) store->sampler.emplace(vocabularies, subword_dropout);
  store->seed = seed;
  const int versions = store->sampler ? versions_of_each_pair(parts) : 1;
  double places = 0;
  double epoch_pairs = 0;
  for (const CorpusPart& part : parts) {
    places += std::round(versions * part.repeats * (part.end - part.first));
    if (places > std::numeric_limits<int>::max()) throw Error("the corpus has too many pairs to be resampled");
    store->file_ends.push_back(static_cast<int>(places));
    epoch_pairs += (part.end - part.first) / part.corpus.epochs();
    if (const std::span all = part.corpus.references(); !all.empty())
      store->references.insert(store->references.end(), all.begin() + part.first, all.begin() + part.end);
  }
  store->epochs = places / epoch_pairs;
  store->unknown = {parts.at(0).corpus.unknown(0), parts[0].corpus.unknown(1)};
  store->parts = std::move(parts);
  for (int place = 0; place < store->file_ends.back(); ++place) {
    const Example pair = store->example(place);
    store->lengths[0].push_back(pair.source.size());
    store->lengths[1].push_back(pair.target.size());
    store->tokens += {std::ssize(pair.source), std::ssize(pair.target) + 1};
  }
  store->fingerprint = fingerprint_of(*store);
  return Corpus(store);
}

}  // namespace nmt
