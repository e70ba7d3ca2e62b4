#include "nmt/data/corpus_size.h"

#include <algorithm>
#include <vector>

#include "nmt/text/entry_survey.h"
#include "nmt/text/tokenizer.h"
#include "nmt/text/word_features.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

class CharacterCounter {
 public:
  void add(std::string_view text) {
    for_each_character(text, [&](std::string_view /*bytes*/, int code) {
      characters_ += is_han_or_kana(code) || is_hangul_syllable(code) ? 3 : 1;
      if (code >= 0) seen_[code] = true;
    });
  }

  [[nodiscard]] double characters() const { return static_cast<double>(characters_); }
  [[nodiscard]] int alphabet() const { return static_cast<int>(std::ranges::count(seen_, true)); }

 private:
  static constexpr int kCodePoints = 0x110000;

  std::int64_t characters_ = 0;
  std::vector<bool> seen_ = std::vector<bool>(kCodePoints);
};

}  // namespace

CorpusSize measure(PairReader& pairs, std::size_t max_bytes, TextRules rules) {
  CharacterCounter counter;
  std::array<EntrySurvey, 2> surveys;
  bool has_labels = false;
  std::int64_t count = 0;
  std::vector<int> file_pairs(pairs.files().parts().size());
  pairs.for_each(
      [&](std::string_view source, std::string_view target, std::int64_t /*line*/) {
        const std::array labelled{count_features(source) > 0, count_features(target) > 0};
        const std::array words{bare_words(source, labelled[0], rules), bare_words(target, labelled[1], rules)};
        if (is_blank(words[0]) || is_blank(words[1]) || std::max(words[0].size(), words[1].size()) > max_bytes) return;
        ++count;
        ++file_pairs.at(pairs.part());
        has_labels = has_labels || labelled[0] || labelled[1];
        for (const int side : {0, 1}) {
          counter.add(words[side]);
          surveys[side].add(words[side]);
        }
      },
      /*will_read_again=*/true);
  return {count, counter.characters(), counter.alphabet(), file_pairs,
          !has_labels && surveys[0].has_entries() && surveys[1].has_entries()};
}

CorpusSize measure(const Corpus& corpus, const Vocabularies& vocabularies) {
  constexpr int kMaxSample = 2000;
  const int sampled = std::min(corpus.size(), kMaxSample);
  std::vector<int> pairs(sampled);
  for (int i = 0; i < sampled; ++i) pairs[i] = static_cast<int>(std::int64_t{i} * corpus.size() / sampled);

  CharacterCounter counter;
  const auto add = [&](std::span<const WordId> ids, const Vocabulary& vocabulary, const Segmenter& segmenter) {
    for (const WordId id : ids) {
      counter.add(vocabulary.words()[id]);
      if (!segmenter.cuts_words()) counter.add(" ");  // A piece holds the space before it.
    }
  };
  for (const Example& example : corpus.batch(pairs)) {
    add(example.source, vocabularies.source, vocabularies.source_segmenter);
    add(example.target, vocabularies.target, vocabularies.target_segmenter);
  }
  return {corpus.size(), counter.characters() * corpus.size() / std::max(sampled, 1), 0, {}, vocabularies.is_word_list};
}

}  // namespace nmt
