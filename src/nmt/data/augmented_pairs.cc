#include "nmt/data/augmented_pairs.h"

#include <numeric>

#include "nmt/data/fingerprint.h"

namespace nmt {

AugmentedPairs::AugmentedPairs(Corpus corpus) : original(std::move(corpus)) {
  unknown = {original.unknown(0), original.unknown(1)};
}

void AugmentedPairs::add(int origin) {
  origins.push_back(origin);
  for (const int side : {0, 1})
    lengths[side].push_back(origin >= 0 ? original.length(origin, side) : made[~origin].words[side].size());
  tokens += {lengths[0].back(), lengths[1].back() + 1};
}

void AugmentedPairs::add(MadePair pair) {
  made.push_back(std::move(pair));
  add(~static_cast<int>(made.size() - 1));
}

void AugmentedPairs::end_file() {
  if (!original.file_ends().empty()) file_ends.push_back(static_cast<int>(origins.size()));
}

void AugmentedPairs::set_fingerprint() {
  Fingerprint hash;
  hash.add(std::as_bytes(std::span(original.fingerprint())));
  hash.add(std::as_bytes(std::span(origins)));
  for (const MadePair& pair : made) {
    for (const std::vector<WordId>& words : pair.words) hash.add(std::as_bytes(std::span(words)));
  }
  hash.end_array();
  fingerprint = hash.text();
}

Batch AugmentedPairs::batch(std::span<const int> pairs) const {
  std::vector<int> kept;
  for (const int pair : pairs) {
    if (origins[pair] >= 0) kept.push_back(origins[pair]);
  }
  const Batch read = kept.empty() ? Batch() : original.batch(kept);
  Batch batch;
  for (auto next = read.begin(); const int pair : pairs) {
    const MadePair* own = origins[pair] < 0 ? &made[~origins[pair]] : nullptr;
    batch.push_back(own != nullptr ? Example{own->words[0], own->words[1], own->line} : *next++);
  }
  return batch;
}

std::vector<WordId> AugmentedPairs::targets(int first, int end) const {
  std::vector<int> pairs(end - first);
  std::iota(pairs.begin(), pairs.end(), first);
  return words_of({batch(pairs)}, &Example::target, {});
}

}  // namespace nmt
