#include <set>

#include "nmt/data/batching.h"
#include "support/files.h"

namespace nmt::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Data : public WithFiles {
 protected:
  Corpus read(const std::string& source, const std::string& target, const CorpusOptions& options = {}) {
    PairReader pairs({{write("src", source)}, {write("tgt", target)}}, {}, log());
    vocabularies_ = {};
    return Corpus::read(pairs, options, {true, true}, vocabularies_, log());
  }

  [[nodiscard]] std::vector<std::string> source_words() const {
    return {vocabularies_.source.words().begin() + kSpecialCount, vocabularies_.source.words().end()};
  }

  // A corpus with the given source and target lengths.
  Batches batches(const std::vector<std::pair<int, int>>& lengths, const BatchOptions& options, int seed = 1) {
    std::string source;
    std::string target;
    for (const auto& [source_length, target_length] : lengths) {
      for (int i = 0; i < source_length; ++i) source += "a ";
      for (int i = 0; i < target_length; ++i) target += "b ";
      source += '\n';
      target += '\n';
    }
    return {read(source, target), options, static_cast<std::uint64_t>(seed)};
  }

 private:
  Vocabularies vocabularies_;
};

std::vector<std::vector<int>> each(const Batches& batches, std::vector<int> (*lengths)(const Batch&)) {
  std::vector<std::vector<int>> result(batches.size());
  for (int i = 0; i < batches.size(); ++i) result[i] = lengths(batches[i]);
  return result;
}

std::vector<WordId> source_of(const Corpus& corpus, int pair) {
  const Batch batch = corpus.batch(std::array{pair});
  return {batch[0].source.begin(), batch[0].source.end()};
}

TEST_F(Data, VocabulariesGoByFrequencyThenByFirstUse) {
  const Corpus corpus = read("d c b b\na c b\n", "x\ny\n", {.source = {.vocab_size = {3}}});
  EXPECT_THAT(source_words(), ElementsAre("b", "c", "d"));
  EXPECT_THAT(source_of(corpus, 1), ElementsAre(kUnknown, 5, 4));

  read("d c b b\na c b\n", "x\ny\n", {.source = {.vocab_size = {1}, .min_frequency = {2}}});
  EXPECT_THAT(source_words(), ElementsAre("b", "c"));
}

TEST_F(Data, TextNeverMapsToPadBeginOrEnd) {
  const Corpus corpus = read("a </s> <s> <blank> <unk> a\n", "x\n");
  EXPECT_THAT(source_of(corpus, 0), ElementsAre(4, 1, 1, 1, 1, 4));
}

TEST_F(Data, DroppedPairsAreCountedAndLendNoWords) {
  const Corpus corpus =
      read("a\n\nlost\nb b b\nc c\nlost\n", "x\nx\n \nx\nx x\nx x x\n", {{.seq_length = 2}, {.seq_length = 2}});
  EXPECT_THAT(logged(), HasSubstr("read 6, kept 2 pairs (2 with an empty side, 2 too long"));
  EXPECT_THAT(logged(), HasSubstr("WARNING"));
  EXPECT_THAT(source_words(), ElementsAre("c", "a"));
  EXPECT_EQ(corpus.batch(std::array{1})[0].line, 5);
  EXPECT_THAT([&] { read("\n", "x\n"); }, fails_with("No pair is left"));
}

TEST_F(Data, LineCountsMustAgreeButForBlankLinesAtTheEnd) {
  EXPECT_THAT([&] { read("a\nb\n\nc\n", "x\ny\n"); },
              fails_with(path("src") + " has 4 lines but " + path("tgt") + " has 2"));
  EXPECT_THAT([&] { read("a\n", "x\ny\n\n"); }, fails_with("has 1 lines but " + path("tgt") + " has 2"));
  EXPECT_EQ(read("a\nb\n\n \n", "x\ny").size(), 2);
}

TEST_F(Data, AFileInAnotherEncodingIsRefused) {
  EXPECT_THAT([&] { read("caf\xe9\nok\n", "x\ny\n"); }, fails_with("iconv"));
}

TEST_F(Data, TheFingerprintSeesWordsAndSentenceBorders) {
  const std::string original = read("a b\na\n", "x\nx\n").fingerprint();
  EXPECT_EQ(read("a  b\r\na", "x\nx\n").fingerprint(), original);
  EXPECT_NE(read("a\nb a\n", "x\nx\n").fingerprint(), original);
  EXPECT_NE(read("a b\na\n", "x\ny\n").fingerprint(), original);
}

TEST_F(Data, BatchesHaveOneSourceLengthAndSimilarTargets) {
  using Lengths = std::vector<std::vector<int>>;
  const std::vector<std::pair<int, int>> pairs{{2, 9}, {1, 1}, {2, 1}, {2, 8}, {5, 3}, {2, 2}, {2, 5}};
  EXPECT_EQ(each(batches(pairs, {.max_batch_size = 2}), target_lengths), (Lengths{{2}, {2, 3}, {6, 9}, {10}, {4}}));
  EXPECT_EQ(each(batches(pairs, {.max_tokens = 6}), source_lengths), (Lengths{{1}, {2, 2, 2}, {2, 2}, {5}}));
  EXPECT_EQ(each(batches(pairs, {.max_batch_size = 4, .uneven_batches = true}), source_lengths),
            (Lengths{{1, 2, 2, 2}, {2, 2, 5}}));
  EXPECT_EQ(each(batches({{3, 1}, {3, 1}}, {.max_tokens = 2}), source_lengths), (Lengths{{3}, {3}}));
}

TEST_F(Data, UnsortedBatchesMixLengthsAndKeepTheTokenCap) {
  std::vector<std::pair<int, int>> pairs;
  for (int i = 0; i < 200; ++i) pairs.emplace_back(1 + i / 20, 1);
  const Batches mixed = batches(pairs, {.max_tokens = 40, .uneven_batches = true, .sort = false});
  std::vector<int> seen;
  int widest_range = 0;
  for (int i = 0; i < mixed.size(); ++i) {
    const std::vector<int> lengths = source_lengths(mixed[i]);
    const int longest = std::ranges::max(lengths);
    EXPECT_LE(std::ssize(lengths) * longest, 40);
    if (i + 1 < mixed.size()) {
      EXPECT_GT((std::ssize(lengths) + 1) * std::max(longest, source_lengths(mixed[i + 1])[0]), 40);
    }
    widest_range = std::max(widest_range, longest - std::ranges::min(lengths));
    seen.insert(seen.end(), mixed.pairs(i).begin(), mixed.pairs(i).end());
  }
  EXPECT_EQ(widest_range, 9);
  EXPECT_EQ(seen.size(), pairs.size());
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), pairs.size());
}

TEST_F(Data, EachEpochAndSeedTakesEveryBatchInItsOwnOrder) {
  const std::vector<std::pair<int, int>> pairs(30, {1, 1});
  const Batches first = batches(pairs, {.max_batch_size = 1});
  EXPECT_THAT(first.order(1), testing::UnorderedElementsAreArray(first.order(2)));
  EXPECT_NE(first.order(1), first.order(2));
  EXPECT_EQ(first.order(1), batches(pairs, {.max_batch_size = 1}).order(1));
  EXPECT_NE(first.order(1), batches(pairs, {.max_batch_size = 1}, 2).order(1));
}

TEST(Vocabulary, AStoredListMustBeWellFormed) {
  const auto read = [](const std::string& list) {
    return from_json_fields(
               [&](const std::string& key) { return key == "src_vocab" || key == "tgt_vocab" ? list : ""; }, "file")
        .source;
  };
  EXPECT_EQ(read(R"(["<blank>", "<unk>", "<s>", "</s>", "null", "#"])").id("#"), 5);
  EXPECT_THAT([&] { read(R"(["<unk>", "<blank>", "<s>", "</s>"])"); }, fails_with("must start with"));
  EXPECT_THAT([&] { read(R"(["<blank>", "<unk>", "<s>", "</s>", "a", "a"])"); }, fails_with("repeats 'a' at id 5"));
  EXPECT_THAT([&] { read(R"(["<blank>", "<unk>", "<s>", "</s>", "a\nb"])"); }, fails_with("id 4"));
  EXPECT_THAT([&] { read(R"(["<blank>", ["<unk>"]])"); }, fails_with("not a list of words"));
}

TEST_F(Data, ACurriculumTakesShortSourcesFirstUpToItsEpoch) {
  const Batches cut = batches({{5, 1}, {1, 9}, {3, 1}, {2, 7}, {6, 1}, {4, 1}}, {.curriculum = 2});
  const auto source_lengths_in = [&](int epoch) {
    std::vector<std::int64_t> lengths;
    for (const int group : cut.order(epoch)) lengths.push_back(cut.group_tokens(group).source);
    return lengths;
  };
  EXPECT_THAT(source_lengths_in(2), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_FALSE(std::ranges::is_sorted(source_lengths_in(3)));
}

}  // namespace
}  // namespace nmt::test
