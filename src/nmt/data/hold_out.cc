#include "nmt/data/hold_out.h"

#include <xxhash.h>

#include <algorithm>
#include <map>
#include <set>

#include "nmt/base/errors.h"
#include "nmt/data/fingerprint.h"

namespace nmt {
namespace {

// Some of a corpus's pairs, in their order.
struct ChosenPairs final : PairStore {
  ChosenPairs(Corpus corpus, std::vector<int> chosen) : original(std::move(corpus)), origins(std::move(chosen)) {
    for (const int pair : origins) {
      for (const int side : {0, 1}) lengths[side].push_back(original.length(pair, side));
      tokens += {lengths[0].back(), lengths[1].back() + 1};
    }
    for (const int end : original.file_ends())
      file_ends.push_back(static_cast<int>(std::ranges::lower_bound(origins, end) - origins.begin()));
    unknown = {original.unknown(0), original.unknown(1)};
    Fingerprint hash;
    hash.add(std::as_bytes(std::span(original.fingerprint())));
    hash.add(std::as_bytes(std::span(origins)));
    hash.end_array();
    fingerprint = hash.text();
  }

  [[nodiscard]] Batch batch(std::span<const int> pairs) const override {
    std::vector<int> places;
    for (const int pair : pairs) places.push_back(origins[pair]);
    return original.batch(places);
  }

  [[nodiscard]] std::vector<WordId> targets(int first, int end) const override {
    return words_of({original.batch(std::span(origins).first(end).subspan(first))}, &Example::target, {});
  }

  Corpus original;
  std::vector<int> origins;
};

std::uint64_t hash_of_source(const Corpus& corpus, int pair) {
  const Batch one = corpus.batch(std::array{pair});
  return XXH3_64bits(one[0].source.data(), one[0].source.size_bytes());
}

// The sources with the lowest hashes are chosen, whatever the seed and their places. So a corpus that has grown gives
// up none that its earlier model was trained on. This rule is part of a run's state, since a resumed run must repeat
// it. The result counts the copies of each.
std::map<std::uint64_t, int> choose_sources(const Corpus& corpus, int wanted) {
  constexpr std::size_t kCandidatesForEach = 4;
  std::map<std::uint64_t, int> sources;
  for (int pair = 0; pair < corpus.size(); ++pair) {
    ++sources[hash_of_source(corpus, pair)];
    if (sources.size() > kCandidatesForEach * wanted) sources.erase(std::prev(sources.end()));
  }
  // Each file keeps its last pair, so that none is left empty.
  for (const int end : corpus.file_ends()) {
    if (end > 0) sources.erase(hash_of_source(corpus, end - 1));
  }
  std::map<std::uint64_t, int> chosen;
  int room = corpus.size() / 4;
  for (const auto& [hash, copies] : sources) {
    if (copies > room || std::ssize(chosen) == wanted) continue;
    room -= copies;
    chosen.emplace(hash, copies);
  }
  return chosen;
}

}  // namespace

Corpus without_targets_of(const Corpus& corpus, const Corpus& other) {
  const auto hash_of_target = [](const Corpus& pairs, int pair) {
    const Batch one = pairs.batch(std::array{pair});
    return XXH3_64bits(one[0].target.data(), one[0].target.size_bytes());
  };
  std::set<std::uint64_t> targets;
  for (int pair = 0; pair < other.size(); ++pair) targets.insert(hash_of_target(other, pair));
  std::vector<int> rest;
  for (int pair = 0; pair < corpus.size(); ++pair) {
    if (!targets.contains(hash_of_target(corpus, pair))) rest.push_back(pair);
  }
  return Corpus(std::make_shared<ChosenPairs>(corpus, std::move(rest)));
}

CorpusSplit hold_out(const Corpus& corpus, int pairs, const std::vector<Languages>& languages,
                     const Vocabularies& vocabularies) {
  const std::map<std::uint64_t, int> sources = choose_sources(corpus, pairs);
  if (sources.empty()) {
    throw UsageError("the {} pairs that are kept have too few different sources to hold any out. Add -hold_out 0",
                     corpus.size());
  }
  std::vector<int> chosen;
  std::vector<int> rest;
  std::map<std::uint64_t, std::vector<Languages>> taken;
  const std::vector<int>& ends = corpus.file_ends();
  for (int pair = 0; pair < corpus.size(); ++pair) {
    const std::uint64_t source = hash_of_source(corpus, pair);
    const Languages& own = languages.at(std::ranges::upper_bound(ends, pair) - ends.begin());
    if (!sources.contains(source)) {
      rest.push_back(pair);
    } else if (std::ranges::count(taken[source], own) == 0) {
      taken[source].push_back(own);
      chosen.push_back(pair);
    }
  }
  const auto held_out = std::make_shared<ChosenPairs>(corpus, std::move(chosen));
  for (const Example& pair : corpus.batch(held_out->origins))
    held_out->references.push_back(vocabularies.target_segmenter.join(vocabularies.target.to_tokens(pair.target)));
  return {Corpus(std::make_shared<ChosenPairs>(corpus, std::move(rest))), Corpus(held_out)};
}

}  // namespace nmt
