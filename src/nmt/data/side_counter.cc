#include "nmt/data/side_counter.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"

namespace nmt {

void SideCounter::join(const Vocabulary& own, std::vector<WordId>& words) {
  std::vector<std::int64_t> own_counts(own.size());
  for (const WordId word : words) ++own_counts[word];
  std::vector<WordId> ids;
  for (const std::string& word : own.words()) ids.push_back(grows_ ? vocabulary_.add(word) : vocabulary_.id(word));
  counts_.resize(vocabulary_.size());
  for (WordId word = 0; word < own.size(); ++word) {
    counts_[ids[word]] += own_counts[word];
    if (!grows_) survey_.add(own.words()[word], ids[word] != kUnknown, own_counts[word]);
  }
  for (WordId& word : words) word = ids[word];
}

// Where the size leaves no room for all, the alphabet goes first, then the other pieces, then what the model lacks.
std::vector<WordId> SideCounter::choose_words(VocabularyLimits limits, const Segmenter& segmenter) {
  enum class Rank : std::uint8_t { other, piece, alphabet };
  std::vector<Rank> ranks(vocabulary_.size());
  if (const std::optional<Subwords>& subwords = segmenter.subwords) {
    for (WordId id = 0; id < vocabulary_.size(); ++id)
      ranks[id] = subwords->is_piece(vocabulary_.words()[id]) ? Rank::piece : Rank::other;
    for (const std::string& piece : subwords->alphabet()) {
      const WordId id = vocabulary_.add(piece);
      ranks.resize(vocabulary_.size());
      ranks[id] = Rank::alphabet;
    }
  }
  counts_.resize(vocabulary_.size());

  std::vector<WordId> kept;
  for (WordId id = first_new_; id < vocabulary_.size(); ++id) {
    if (counts_[id] >= limits.min_frequency || ranks[id] == Rank::alphabet) kept.push_back(id);
  }
  if (limits.min_frequency == 0 && limits.size > 0 && std::ssize(kept) > limits.size) {
    std::ranges::stable_sort(kept, std::greater{}, [&](WordId id) { return std::pair(ranks[id], counts_[id]); });
    kept.resize(limits.size);
  }
  std::ranges::sort(kept, {}, [&](WordId id) { return std::pair(-counts_[id], id); });
  return kept;
}

std::vector<WordId> SideCounter::finish(VocabularyLimits limits, const Segmenter& segmenter) {
  std::vector<WordId> new_ids(vocabulary_.size());
  std::iota(new_ids.begin(), new_ids.end(), 0);
  if (!grows_) return new_ids;

  const std::vector<WordId> chosen = choose_words(limits, segmenter);
  if (std::ssize(chosen) + first_new_ > kMaxVocabulary) {
    throw Error("a vocabulary of {} words is past the limit of {}. Lower -src_vocab_size or -tgt_vocab_size",
                with_commas(chosen.size() + first_new_), with_commas(kMaxVocabulary));
  }
  Vocabulary kept;
  for (WordId id = kSpecialCount; id < first_new_; ++id) kept.add(vocabulary_.words()[id]);
  for (const WordId id : chosen) kept.add(vocabulary_.words()[id]);
  for (WordId& id : new_ids) {
    const std::string& word = vocabulary_.words()[id];
    survey_.add(word, kept.has(word), counts_[id]);
    id = kept.id(word);
  }
  vocabulary_ = std::move(kept);
  return new_ids;
}

}  // namespace nmt
