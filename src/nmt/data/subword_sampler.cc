#include "nmt/data/subword_sampler.h"

#include "kernels/random.h"
#include "nmt/data/pair_encoder.h"

namespace nmt {

SubwordSampler::SubwordSampler(const Vocabularies& vocabularies, double rate) : rate_(rate) {
  for (const int side : {0, 1}) {
    const Vocabulary& vocabulary = vocabularies.words(side);
    const std::optional<Subwords>& subwords = vocabularies.segmenter(side).subwords;
    cuts_[side].resize(vocabulary.size());
    if (!subwords) continue;
    for (WordId id = kSpecialCount; id < vocabulary.size(); ++id) {
      const std::string_view piece = vocabulary.words()[id];
      for (std::size_t cut = 1; cut < piece.size() && subwords->is_piece(piece); ++cut) {
        const Halves halves{vocabulary.id(piece.substr(0, cut)), vocabulary.id(piece.substr(cut))};
        if (halves[0] != kUnknown && halves[1] != kUnknown) cuts_[side][id].push_back(halves);
      }
    }
    // Bytes and the user's symbols do not mean what they spell.
    for (const std::string& whole : subwords->alphabet()) cuts_[side][vocabulary.id(whole)].clear();
  }
}

void SubwordSampler::append(int side, WordId piece, std::uint64_t& state, std::vector<WordId>& pieces) const {
  const std::vector<Halves>& cuts = cuts_[side][piece];
  state = kernels::hash_counters({state});
  if (cuts.empty() || static_cast<double>(state >> 11U) * 0x1p-53 >= rate_) return pieces.push_back(piece);
  for (const WordId half : cuts[state % cuts.size()]) append(side, half, state, pieces);
}

Example SubwordSampler::sample(const Example& pair, std::uint64_t key) const {
  struct Storage {
    std::array<std::vector<WordId>, 2> words;
    std::array<std::vector<WordId>, 2> labels;
  };
  const auto own = std::make_shared<Storage>();
  for (const int side : {0, 1}) {
    const std::span<const WordId> whole = side == 0 ? pair.source : pair.target;
    const auto features = static_cast<int>(pair.labels[side].size() / whole.size());
    std::vector<WordId>& words = own->words[side];
    std::vector<WordId>& labels = own->labels[side];
    words.reserve(2 * whole.size());
    for (int i = 0; i < std::ssize(whole); ++i) {
      append(side, whole[i], key, words);
      const std::span<const WordId> of_piece = pair.labels_of(side, i, features);
      while (labels.size() < words.size() * features) labels.insert(labels.end(), of_piece.begin(), of_piece.end());
    }
    if (std::ssize(words) > kMaxSentenceTokens) return pair;
  }
  return {own->words[0], own->words[1], pair.line, own, {own->labels[0], own->labels[1]}};
}

}  // namespace nmt
