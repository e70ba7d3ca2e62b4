#include "nmt/data/hold_out.h"

#include <xxhash.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "kernels/random.h"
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

// Each of as many equal stretches of the corpus gives one pair, which is the rarest of a few that are drawn. These
// numbers are part of a run's state, since a resumed run must hold out the same pairs.
std::vector<int> choose_pairs(const Corpus& corpus, int pairs, std::uint64_t seed) {
  constexpr std::uint64_t kDraws = 8;
  constexpr int kMostPairsCompared = 2'000'000;
  std::vector<std::array<int, kDraws>> drawn(pairs);
  std::unordered_map<std::uint64_t, int> occurrences;
  for (int stretch = 0; stretch < pairs; ++stretch) {
    const std::int64_t first = std::int64_t{stretch} * corpus.size() / pairs;
    const std::int64_t size = std::int64_t{stretch + 1} * corpus.size() / pairs - first;
    for (std::uint64_t draw = 0; draw < kDraws; ++draw) {
      const std::uint64_t random = kernels::hash_counters({seed, static_cast<std::uint64_t>(stretch), draw});
      drawn[stretch][draw] = static_cast<int>(first + static_cast<std::int64_t>(random % size));
      occurrences[hash_of_source(corpus, drawn[stretch][draw])] = 0;
    }
  }
  for (int pair = 0; pair < std::min(corpus.size(), kMostPairsCompared); ++pair) {
    if (const auto found = occurrences.find(hash_of_source(corpus, pair)); found != occurrences.end()) ++found->second;
  }
  std::vector<int> chosen;
  // A file's last pair is the last choice, so that no file is left empty.
  const auto rank = [&](int pair) {
    return std::pair(std::ranges::binary_search(corpus.file_ends(), pair + 1),
                     occurrences.at(hash_of_source(corpus, pair)));
  };
  for (const auto& draws : drawn) chosen.push_back(std::ranges::min(draws, {}, rank));
  return chosen;
}

}  // namespace

CorpusSplit hold_out(const Corpus& corpus, int pairs, const Vocabularies& vocabularies, std::uint64_t seed) {
  if (pairs > corpus.size() / 2)
    throw UsageError("-hold_out {} is more than half of the {} pairs that are kept", pairs, corpus.size());
  const auto held_out = std::make_shared<ChosenPairs>(corpus, choose_pairs(corpus, pairs, seed));
  for (const Example& pair : corpus.batch(held_out->origins))
    held_out->references.push_back(vocabularies.target_segmenter.join(vocabularies.target.to_tokens(pair.target)));
  std::vector<int> rest(corpus.size());
  std::iota(rest.begin(), rest.end(), 0);
  std::erase_if(rest, [&](int pair) { return std::ranges::binary_search(held_out->origins, pair); });
  return {Corpus(std::make_shared<ChosenPairs>(corpus, std::move(rest))), Corpus(held_out)};
}

}  // namespace nmt
