#include "nmt/data/splicing.h"

#include <map>
#include <numeric>

#include "kernels/random.h"
#include "nmt/base/numbers.h"
#include "nmt/data/augmented_pairs.h"
#include "nmt/data/letter_alignment.h"
#include "nmt/data/resampling.h"

namespace nmt {
namespace {

// These counts are part of a run's state, since a resumed run must make the same entries again.
constexpr int kMostMade = 200'000;
constexpr int kMostForEachEntry = 100;
constexpr int kLongestList = 50'000;  // A longer list has examples enough.

class Splicer {
 public:
  explicit Splicer(Batch entries) : entries_(std::move(entries)) {
    for (int entry = 0; const std::vector<EntryCut>& cuts : sure_cuts(entries_)) {
      for (const EntryCut cut : cuts)
        alike_[context_of({entry, cut})].push_back(joints_.emplace_back(Joint{entry, cut}));
      ++entry;
    }
  }

  [[nodiscard]] bool has_joints() const { return !joints_.empty(); }

  [[nodiscard]] MadePair draw(std::uint64_t key) const {
    const Joint& head = joints_[key % joints_.size()];
    const std::vector<Joint>& tails = alike_.at(context_of(head));
    const Joint& tail = tails[kernels::hash_counters({key}) % tails.size()];
    const auto join = [&](std::span<const WordId> Example::* side, int EntryCut::* place) {
      const std::span<const WordId> start = (entries_[head.entry].*side).first(head.cut.*place);
      const std::span<const WordId> rest = (entries_[tail.entry].*side).subspan(tail.cut.*place);
      std::vector<WordId> words(start.begin(), start.end());
      words.insert(words.end(), rest.begin(), rest.end());
      return words;
    };
    return {{join(&Example::source, &EntryCut::source), join(&Example::target, &EntryCut::target)},
            entries_[head.entry].line};
  }

 private:
  struct Joint {
    int entry;
    EntryCut cut;
  };
  using Context = std::array<WordId, 4>;

  [[nodiscard]] Context context_of(const Joint& joint) const {
    const Example& entry = entries_[joint.entry];
    return {entry.source[joint.cut.source - 1], entry.source[joint.cut.source], entry.target[joint.cut.target - 1],
            entry.target[joint.cut.target]};
  }

  Batch entries_;
  std::vector<Joint> joints_;
  std::map<Context, std::vector<Joint>> alike_;
};

}  // namespace

Corpus spliced(const Corpus& corpus, std::uint64_t seed, Log& log) {
  const auto store = std::make_shared<AugmentedPairs>(corpus);
  const int rounds = std::clamp(kMostMade / corpus.size(), 1, kMostForEachEntry);
  store->epochs = 2 * rounds;
  for (const CorpusPart& part : parts_of(corpus)) {
    std::vector<int> pairs(part.end - part.first <= kLongestList ? part.end - part.first : 0);
    std::iota(pairs.begin(), pairs.end(), part.first);
    const Splicer splicer(corpus.batch(pairs));
    for (int round = 0; round < rounds; ++round) {
      for (int pair = part.first; pair < part.end; ++pair) {
        store->add(pair);
        splicer.has_joints() ? store->add(splicer.draw(kernels::hash_counters({seed, store->origins.size()})))
                             : store->add(pair);
      }
    }
    store->end_file();
  }
  store->set_fingerprint();
  log.info("-augment spliced {} new entries from the list's own", with_commas(store->made.size()));
  return Corpus(store);
}

}  // namespace nmt
