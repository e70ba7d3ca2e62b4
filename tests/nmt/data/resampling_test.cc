#include "nmt/data/resampling.h"

#include <map>
#include <numeric>
#include <set>

#include "nmt/data/batching.h"
#include "nmt/data/letter_alignment.h"
#include "nmt/data/splicing.h"
#include "nmt/text/subword_training.h"
#include "support/files.h"

namespace nmt::test {
namespace {

class Resampling : public WithFiles {
 protected:
  Corpus read(const std::string& source, const std::string& target) {
    PairReader pairs({{write("src", source)}, {write("tgt", target)}}, {}, log());
    return Corpus::read(pairs, {}, {true, true}, vocabularies_, log());
  }

  [[nodiscard]] std::string text_of(std::span<const WordId> ids, int side) const {
    return vocabularies_.segmenter(side).join(vocabularies_.words(side).to_tokens(ids));
  }

  // An entry's letters are its sounds, but for the two letters "ch", which are one, and "x", which is two.
  Corpus word_list() {
    const std::map<std::string, std::string> syllables{{"c h a ", "C a "}, {"m o ", "m o "}, {"x i ", "k s i "},
                                                       {"x o ", "k s o "}, {"m i ", "m i "}, {"l a ", "l a "},
                                                       {"t o ", "t o "}};
    std::string source;
    std::string target;
    for (const auto& first : syllables) {
      for (const auto& second : syllables) {
        source += first.first + second.first + '\n';
        target += first.second + second.second + '\n';
      }
    }
    return read(source, target);
  }

  Vocabularies& vocabularies() { return vocabularies_; }

 private:
  Vocabularies vocabularies_;
};

TEST_F(Resampling, SubwordDropoutKeepsEachPairsTextAndAnEpochsLength) {
  const std::string line = "the singing of the kings <2de>";
  vocabularies().source_segmenter.subwords = vocabularies().target_segmenter.subwords =
      train_subwords({line}, {.vocab_size = 40, .type = SubwordType::bpe, .symbols = {"<2de>"}});
  // A vocabulary has only the pieces that its text is cut into.
  for (const char* piece : {"▁t", "▁th", "he", "in", "ing", "▁s", "▁k", "▁king", "▁sing"})
    vocabularies().source.add(piece);
  std::string text;
  for (int pair = 0; pair < 64; ++pair) text += line + '\n';
  const Corpus corpus = read(text, text);
  const Batches batches(resampled(parts_of(corpus), vocabularies(), 0.3, 1),
                        {.max_batch_size = 8, .uneven_batches = true, .sort = false}, 1);
  ASSERT_EQ(batches.updates(), 8);
  EXPECT_NE(batches.order(1), batches.order(2));
  std::set<std::vector<WordId>> spellings;
  for (const int index : batches.order(1)) {
    EXPECT_EQ(source_lengths(batches[index]), batches.lengths(index).first);
    for (const Example& pair : batches[index]) {
      EXPECT_EQ(Speller::join(vocabularies().source.to_tokens(pair.source)), line);
      EXPECT_EQ(text_of(pair.target, 1), line);
      EXPECT_EQ(pair.source.back(), vocabularies().source.id("<2de>"));
      spellings.emplace(pair.source.begin(), pair.source.end());
    }
  }
  EXPECT_GT(spellings.size(), 10);
}

TEST_F(Resampling, EachPartHasItsTagsAndItsRepeats) {
  const Corpus corpus = read("a\nb\nc\nd\ne\nf\n", "a\nb\nc\nd\ne\nf\n");
  const WordId tag = vocabularies().source.add("tag");
  const Corpus mixed = resampled({{corpus, 0, 4}, {corpus, 4, 6, {tag}, 3}}, vocabularies());
  std::map<std::string, int> counts;
  for (int pair = 0; pair < mixed.size(); ++pair) ++counts[text_of(mixed.batch(std::array{pair})[0].source, 0)];
  EXPECT_EQ(counts, (std::map<std::string, int>{{"a", 1}, {"b", 1}, {"c", 1}, {"d", 1}, {"e tag", 3}, {"f tag", 3}}));
  EXPECT_EQ(Batches(mixed, {.max_batch_size = 1}, 1).updates(), corpus.size());
}

TEST_F(Resampling, LettersAreCutWhereTheirSoundsEnd) {
  const Corpus corpus = word_list();
  std::vector<int> all(corpus.size());
  std::iota(all.begin(), all.end(), 0);
  const Batch entries = corpus.batch(all);
  ASSERT_EQ(text_of(entries[5].source, 0), "c h a x i");
  const std::vector<EntryCut> cuts = sure_cuts(entries)[5];
  EXPECT_THAT(cuts, testing::IsSupersetOf({testing::FieldsAre(3, 2), testing::FieldsAre(4, 4)}));
}

TEST_F(Resampling, SplicedEntriesAreNewAndFollowTheListsRules) {
  const Corpus corpus = word_list();
  const Corpus more = spliced(corpus, 1, log());
  EXPECT_EQ(more.size() / more.epochs(), corpus.size());
  std::set<std::string> words;
  for (int pair = 0; pair < more.size(); ++pair) {
    const Example entry = more.batch(std::array{pair})[0];
    std::string sounds = *words.insert(text_of(entry.source, 0)).first;
    for (const auto& [letters, sound] : {std::pair<std::string, std::string>("c h", "C"), {"x", "k s"}}) {
      for (std::size_t at = 0; (at = sounds.find(letters)) != std::string::npos;)
        sounds.replace(at, letters.size(), sound);
    }
    ASSERT_EQ(text_of(entry.target, 1), sounds);
  }
  EXPECT_GT(words.size(), 2 * corpus.size());
}

}  // namespace
}  // namespace nmt::test
