#include <cmath>
#include <map>

#include "nmt/translate/translator.h"
#include "support/backends.h"
#include "support/files.h"
#include "support/tiny_model.h"

namespace nmt::test {
namespace {

using Words = std::vector<WordId>;
constexpr WordId kA = 4;
constexpr WordId kB = 5;

// A model given as the probabilities of <blank>, <unk>, <s>, </s>, a and b after each word.
Hypothesis search_table(const std::map<WordId, std::array<float, 6>>& table, SearchOptions options) {
  return beam_search(1, options, [&](const std::vector<Continuation>& hypotheses) {
    WordChoices choices{.per_row = 6};
    for (const Continuation& hypothesis : hypotheses) {
      for (WordId word = 0; word < 6; ++word) choices.all.push_back({word, std::log(table.at(hypothesis.word)[word])});
    }
    return choices;
  })[0];
}

TEST(BeamSearch, AWiderBeamFindsWhatGreedyMisses) {
  const std::map<WordId, std::array<float, 6>> table{
      {kBegin, {0, 0, 0, 0, 0.6F, 0.4F}}, {kA, {0, 0, 0, 0.4F, 0.3F, 0.3F}}, {kB, {0, 0, 0, 0.9F, 0.05F, 0.05F}}};
  EXPECT_EQ(search_table(table, {.beam_size = 1}).words, Words{kA});
  EXPECT_EQ(search_table(table, {.beam_size = 2}).words, Words{kB});
  EXPECT_NEAR(search_table(table, {.beam_size = 2}).score, std::log(0.36), 1e-6);
}

TEST(BeamSearch, ALongerHypothesisCanBeatOneThatFinishedFirst) {
  const std::map<WordId, std::array<float, 6>> table{
      {kBegin, {0, 0, 0, 0, 0.9F, 0.1F}}, {kA, {0, 0, 0, 0.3F, 0, 0.7F}}, {kB, {0, 0, 0, 0.9F, 0.1F, 0}}};
  EXPECT_EQ(search_table(table, {.beam_size = 2}).words, (Words{kA, kB}));
}

TEST(BeamSearch, NeverEmitsPadOrBeginNorEndsAtOnce) {
  const std::array<float, 6> row{0.3F, 0.06F, 0.3F, 0.3F, 0.02F, 0.02F};
  EXPECT_EQ(search_table({{kBegin, row}, {kUnknown, row}}, {.beam_size = 1}).words, Words{kUnknown});
}

TEST(BeamSearch, TheLengthCapForcesAndScoresTheEnd) {
  const std::array<float, 6> row{0, 0, 0, 0.1F, 0.9F, 0};
  const Hypothesis result = search_table({{kBegin, row}, {kA, row}}, {.beam_size = 1, .max_sent_length = 3});
  EXPECT_EQ(result.words, (Words{kA, kA, kA}));
  EXPECT_NEAR(result.score, std::log(0.9 * 0.9 * 0.9 * 0.1), 1e-6);
}

TEST(BeamSearch, RefusesScoresThatAreNotNumbers) {
  EXPECT_THAT([] { search_table({{kBegin, {0, 0, 0, 0, NAN, 1}}}, {}); }, fails_with("not numbers"));
}

NMT_CONFORMANCE_SUITE(Translation);

TEST_P(Translation, SearchScoresEqualForcedScoresAloneAndInABatch) {
  const auto backend = GetParam().make();
  const auto model = tiny_model(*backend);
  // A random model would otherwise stop after one word.
  backend->upload(std::vector{-3.0F}.data(), model->weights().generator_bias->value.columns(kEnd, 1));
  Translator translator(*model);
  for (const int beam_size : {1, 3, 60}) {
    const SearchOptions options{beam_size, 6};
    Batch batch = tiny_batch();
    const std::vector<Hypothesis> best = translator.translate(batch, options);
    for (std::size_t i = 0; i < batch.size(); ++i) batch[i].target = best[i].words;
    const std::vector<double> forced = translator.score(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const double tolerance = -forced[i] * GetParam().tolerance();
      EXPECT_NEAR(best[i].score, forced[i], tolerance);
      EXPECT_NEAR(translator.translate({batch[i]}, options)[0].score, forced[i], tolerance);
    }
  }
}

TEST_P(Translation, AWideBeamFindsTheBestOfAllShortSentences) {
  const auto backend = GetParam().make();
  const auto model = tiny_model(*backend);
  const Words allowed{kUnknown, 4, 5, 6, 7, 8, 9, 10};
  std::vector<Words> sentences;
  for (const WordId first : allowed) {
    sentences.push_back({first});
    for (const WordId second : allowed) sentences.push_back({first, second});
  }
  Batch batch;
  for (const Words& sentence : sentences) batch.push_back({tiny_batch()[1].source, sentence});
  Translator translator(*model);
  const double best = std::ranges::max(translator.score(batch));
  EXPECT_NEAR(translator.translate({batch[0]}, {100, 2})[0].score, best, -best * GetParam().tolerance());
}

}  // namespace
}  // namespace nmt::test
