#include <cmath>
#include <map>

#include "nmt/search/ensemble.h"
#include "support/backends.h"
#include "support/files.h"
#include "support/tiny_model.h"

namespace nmt::test {
namespace {

using Ids = std::vector<WordId>;
constexpr WordId kA = 4;
constexpr WordId kB = 5;

// A model given as the probabilities of <blank>, <unk>, <s>, </s>, a and b after each word.
using Table = std::map<WordId, std::array<float, 6>>;

// The source has two words. Attention is on the second after b, and on the first otherwise.
// `widest` gets the most hypotheses of any step.
std::vector<Hypothesis> search_all(const Table& table, const SearchOptions& options,
                                   const Constraints& constraints = {}, std::size_t* widest = nullptr) {
  const auto next_words = [&](const SearchStep& step) {
    if (widest != nullptr) *widest = std::max(*widest, step.hypotheses.size());
    TopKWords choices{
        .per_row = 6, .attention_per_row = 2, .forced_per_row = static_cast<std::size_t>(step.size.forced)};
    for (std::size_t row = 0; row < step.hypotheses.size(); ++row) {
      const WordId last = step.hypotheses[row].word;
      for (WordId word = 0; word < 6; ++word) choices.all.push_back({word, std::log(table.at(last)[word])});
      std::ranges::stable_sort(std::span(choices.all).last(2), std::greater{}, &ScoredWord::log_prob);
      for (const bool second : {false, true}) choices.attention.push_back(second == (last == kB) ? 1 : 0);
      for (const WordId word : step.forced[row]) choices.forced.push_back(std::log(table.at(last)[word]));
      choices.forced.resize((row + 1) * choices.forced_per_row);
    }
    return choices;
  };
  return beam_search({2}, options, next_words, {&constraints, 1})[0];
}

Hypothesis search_table(const Table& table, const SearchOptions& options) { return search_all(table, options).at(0); }

TEST(BeamSearch, AWiderBeamFindsWhatGreedyMisses) {
  const std::map<WordId, std::array<float, 6>> table{
      {kBos, {0, 0, 0, 0, 0.6F, 0.4F}}, {kA, {0, 0, 0, 0.4F, 0.3F, 0.3F}}, {kB, {0, 0, 0, 0.9F, 0.05F, 0.05F}}};
  EXPECT_EQ(search_table(table, {.beam_size = 1}).words, Ids{kA});
  EXPECT_EQ(search_table(table, {.beam_size = 2}).words, Ids{kB});
  EXPECT_NEAR(search_table(table, {.beam_size = 2}).score, std::log(0.36), 1e-6);
}

TEST(BeamSearch, ALongerHypothesisCanBeatOneThatFinishedFirst) {
  const std::map<WordId, std::array<float, 6>> table{
      {kBos, {0, 0, 0, 0, 0.9F, 0.1F}}, {kA, {0, 0, 0, 0.3F, 0, 0.7F}}, {kB, {0, 0, 0, 0.9F, 0.1F, 0}}};
  EXPECT_EQ(search_table(table, {.beam_size = 2}).words, (Ids{kA, kB}));
}

TEST(BeamSearch, NeverEmitsPadOrBeginNorEndsAtOnce) {
  const std::array<float, 6> row{0.3F, 0.06F, 0.3F, 0.3F, 0.02F, 0.02F};
  EXPECT_EQ(search_table({{kBos, row}, {kUnknown, row}}, {.beam_size = 1}).words, Ids{kUnknown});
}

TEST(BeamSearch, TheLengthCapForcesAndScoresTheEnd) {
  const std::array<float, 6> row{0, 0, 0, 0.1F, 0.9F, 0};
  const Hypothesis result = search_table({{kBos, row}, {kA, row}}, {.beam_size = 1, .max_sent_length = 3});
  EXPECT_EQ(result.words, (Ids{kA, kA, kA}));
  EXPECT_NEAR(result.score, std::log(0.9 * 0.9 * 0.9 * 0.1), 1e-6);
}

// a ends with 0.6 * 0.6, and goes on to b, which ends, with 0.6 * 0.4. b alone has 0.3, and <unk> 0.1.
const Table& branching() {
  static const Table table{{kBos, {0, 0.1F, 0, 0, 0.6F, 0.3F}},
                           {kA, {0, 0, 0, 0.6F, 0, 0.4F}},
                           {kB, {0, 0, 0, 1, 0, 0}},
                           {kUnknown, {0, 0, 0, 1, 0, 0}}};
  return table;
}

TEST(BeamSearch, TheNBestComeInOrderWithTheirAttention) {
  const std::vector<Hypothesis> all = search_all(branching(), {.n_best = 4, .keeps_attention = true});
  ASSERT_EQ(all.size(), 4);
  const std::vector<Ids> expected{{kA}, {kB}, {kA, kB}, {kUnknown}};
  for (int n = 0; n < 4; ++n) EXPECT_EQ(all[n].words, expected[n]);
  EXPECT_EQ(all[2].attention, (std::vector<std::vector<float>>{{1, 0}, {1, 0}}));
  for (const Hypothesis& hypothesis : search_all(branching(), {.max_sent_length = 3, .n_best = 4, .max_num_unks = 0})) {
    EXPECT_THAT(hypothesis.words, testing::Not(testing::Contains(kUnknown)));
  }
}

TEST(BeamSearch, NormalisationsFollowOpenNmtsFormulas) {
  // The search goes on although the short ones end ahead of the long one, however few are asked for.
  const Hypothesis longer = search_table(branching(), {.length_norm = 4});
  EXPECT_EQ(search_table(branching(), {.n_best = 4, .length_norm = 4}).words, longer.words);
  EXPECT_EQ(longer.words, (Ids{kA, kB}));
  EXPECT_NEAR(longer.score, std::log(0.24) / std::pow(9.0 / 6, 4), 1e-6);

  EXPECT_EQ(search_table(branching(), {.coverage_norm = 0.1}).words, Ids{kB});
  EXPECT_NEAR(search_table(branching(), {.coverage_norm = 0.01}).score, std::log(0.36) + 0.01 * std::log(1e-4), 1e-6);
  EXPECT_NEAR(search_table(branching(), {.eos_norm = 0.5}).score, std::log(0.6) + 0.5 * 2 / 2 * std::log(0.6), 1e-6);
}

TEST(BeamSearch, TheSourceBoundsALoop) {
  const Table endless{{kBos, {0, 0, 0, 0, 1, 0}}, {kA, {0, 0, 0, 1e-6F, 1, 0}}};
  const Hypothesis found = search_table(endless, {.beam_size = 1, .max_length_ratio = 3, .length_allowance = 10});
  EXPECT_EQ(found.words.size(), 3 * 2 + 10);
  EXPECT_TRUE(found.truncated);
}

TEST(BeamSearch, RefusesScoresThatAreNotNumbers) {
  EXPECT_THAT([] { search_table({{kBos, {0, 0, 0, 0, NAN, 1}}}, {}); }, fails_with("not numbers"));
}

// The model would write a and end. b is rare, and least so after a.
const Table& rare_b() {
  static const Table table{{kBos, {0, 1e-6F, 0, 0, 0.999F, 0.001F}},
                           {kA, {0, 1e-6F, 0, 0.8F, 0.1F, 0.1F}},
                           {kB, {0, 1e-6F, 0, 0.6F, 0.3F, 0.1F}},
                           {kUnknown, {0, 0, 0, 1, 0, 0}}};
  return table;
}

TEST(BeamSearch, ATermGoesWhereTheModelLikesItBest) {
  for (const int beam_size : {1, 4}) {
    const Hypothesis found = search_all(rare_b(), {.beam_size = beam_size}, {.terms = {{kB}}}).at(0);
    EXPECT_EQ(found.words, (Ids{kA, kB}));
    EXPECT_EQ(found.term_starts, std::vector{1});
    EXPECT_NEAR(found.score, std::log(0.999 * 0.1 * 0.6), 1e-6);
  }
}

TEST(BeamSearch, ATermComesAfterTheFullStopOnlyIfNoOtherPlaceIsLeft) {
  std::vector<TokenRole> roles(6);
  roles[kA] = TokenRole::ends_sentence;
  EXPECT_EQ(search_all(rare_b(), {.beam_size = 4}, {.terms = {{kB}}, .roles = roles}).at(0).words.at(0), kB);
  EXPECT_EQ(search_all(rare_b(), {.beam_size = 1}, {.terms = {{kB}}, .roles = roles}).at(0).words, (Ids{kA, kB}));
}

TEST(BeamSearch, ManyTermsShareTheOneBeamAndBeatTheLengthLimit) {
  std::size_t widest = 0;
  const Constraints constraints{.prefix = {kB}, .terms = std::vector(kMaxTerms, Ids{kB, kA})};
  const Hypothesis found = search_all(rare_b(), {.beam_size = 3, .max_sent_length = 2}, constraints, &widest).at(0);
  EXPECT_EQ(found.words, constraints.words());
  EXPECT_LE(widest, 3);
}

TEST(BeamSearch, ATermIsNotMadeIntoALongerWord) {
  const Table table{{kBos, {0, 0, 0, 0, 0.1F, 0.9F}}, {kA, {0, 0, 0, 1, 0, 0}}, {kB, {0, 0, 0, 0.1F, 0.9F, 0}}};
  std::vector<TokenRole> roles(6);
  roles[kA] = TokenRole::continues_word;
  EXPECT_EQ(search_all(table, {.beam_size = 1}, {.terms = {{kB}}}).at(0).words, (Ids{kB, kA}));
  EXPECT_EQ(search_all(table, {.beam_size = 1}, {.terms = {{kB}}, .roles = roles}).at(0).words, Ids{kB});
}

TEST(TermProgress, ABrokenTermKeepsTheTokensThatBeginItAgain) {
  const Constraints constraints{.terms = {{kA, kA, kB}, {kB}}};
  TermProgress progress;
  std::vector<int> banks;
  for (const WordId word : {kA, kUnknown, kA, kA, kA, kB, kA, kB})
    banks.push_back((progress = progress.after(word, constraints)).tokens());
  EXPECT_EQ(banks, (std::vector{1, 0, 1, 2, 2, 3, 3, 4}));
}

TEST(BeamSearch, KeepsToItsLengthsAndRepeatsNoBlockedNgram) {
  const std::array<float, 6> row{0, 0, 0, 0.1F, 0.6F, 0.3F};
  const Table table{{kBos, row}, {kA, row}, {kB, row}};
  EXPECT_EQ(search_table(table, {.beam_size = 1, .max_length_ratio = 1.2}).words, (Ids{kA, kA, kA}));
  EXPECT_EQ(search_table(rare_b(), {.beam_size = 1, .min_sent_length = 2}).words.size(), 2);
  EXPECT_EQ(search_table(table, {.beam_size = 1, .block_ngram_repeat = 1}).words, (Ids{kA, kB}));
  EXPECT_EQ(search_table(table, {.beam_size = 1, .block_ngram_repeat = 2}).words, (Ids{kA, kA, kB, kA}));
}

TEST(BeamSearch, SamplesFollowTheTemperedTopK) {
  const std::array<float, 6> end{0, 0, 0, 1, 0, 0};
  const Table table{{kBos, {0, 0.2F, 0, 0, 0.64F, 0.16F}}, {kUnknown, end}, {kA, end}, {kB, end}};
  const auto share_of = [&](WordId word, int top_k, double temperature) {
    const auto all = search_all(
        table, {.max_sent_length = 1, .n_best = 1000, .sampling_topk = top_k, .sampling_temperature = temperature});
    return static_cast<double>(std::ranges::count(all, Ids{word}, &Hypothesis::words)) / 1000;
  };
  constexpr double kThreeSigma = 0.047;
  EXPECT_NEAR(share_of(kA, 3, 1), 0.64, kThreeSigma);
  EXPECT_NEAR(share_of(kA, 3, 2), 0.8 / (0.8 + 0.4 + std::sqrt(0.2)), kThreeSigma);
  EXPECT_NEAR(share_of(kA, 2, 1), 0.64 / 0.84, kThreeSigma);
  EXPECT_EQ(share_of(kB, 2, 1), 0);
}

NMT_CONFORMANCE_SUITE(Translation);

// With `count` of them, each of another architecture.
std::vector<std::unique_ptr<Model>> wordy_models(kernels::Backend& backend, int count) {
  std::vector<std::unique_ptr<Model>> models;
  for (int i = 0; i < count; ++i) {
    models.push_back(tiny_model(backend, i == 0 ? tiny_options() : tiny_variants()[3 * i - 1].options));
    // A random model would otherwise stop after one word.
    backend.upload(std::vector{-3.0F}.data(), models[i]->parameters().generator.bias->value().columns(kEos, 1));
  }
  return models;
}

TEST_P(Translation, SearchScoresEqualForcedScoresAloneInABatchAndInAnEnsemble) {
  const auto backend = GetParam().make();
  const auto models = wordy_models(*backend, 3);
  Ensemble single({models[0].get()});
  Ensemble ensemble({models[0].get(), models[1].get(), models[2].get()});
  for (const auto& [translator, beam_size] : {std::pair(&single, 1), {&single, 60}, {&ensemble, 3}}) {
    const SearchOptions options{beam_size, 4};
    Batch batch = tiny_batch();
    const auto best = translator->translate(batch, options);
    for (std::size_t i = 0; i < batch.size(); ++i) batch[i].target = best[i][0].words;
    const std::vector<double> forced = translator->score(batch);
    for (std::size_t i = 0; i < batch.size(); ++i)
      EXPECT_NEAR(best[i][0].score, forced[i], -forced[i] * GetParam().tolerance());
    EXPECT_NEAR(translator->translate({batch[2]}, options)[0][0].score, forced[2], -forced[2] * GetParam().tolerance());
  }
}

TEST_P(Translation, SeesWeightsThatChangedSinceTheLastSearch) {
  const auto backend = GetParam().make();
  const auto models = wordy_models(*backend, 1);
  Ensemble used({models[0].get()});
  const double before = used.translate(tiny_batch(), {2, 4})[0][0].score;
  models[0]->initialize(0.5, 77);
  const double after = used.translate(tiny_batch(), {2, 4})[0][0].score;
  EXPECT_NE(after, before);
  EXPECT_EQ(after, Ensemble({models[0].get()}).translate(tiny_batch(), {2, 4})[0][0].score);
}

// Word 4 is frequent, and each source word has one of the others.
Shortlist one_translation_each(const Vocabularies& vocabularies) {
  Shortlist shortlist{.frequent = {kPad, kUnknown, kBos, kEos, 4}, .offsets = {0}};
  for (WordId word = 0; word < vocabularies.source.size(); ++word) {
    shortlist.translations.push_back(5 + word % (vocabularies.target.size() - 5));
    shortlist.offsets.push_back(word + 1);
  }
  return shortlist;
}

TEST_P(Translation, AShortlistActsAsIfTheSentencesOtherWordsHadNoProbability) {
  const auto backend = GetParam().make();
  for (const auto& [members, beam_size] : {std::pair(1, 1), {1, 70}, {2, 3}}) {
    const auto models = wordy_models(*backend, members);
    const Shortlist shortlist = one_translation_each(models[0]->vocabularies());
    models.back()->set_shortlist(shortlist);
    std::vector<Model*> pointers;
    for (const auto& model : models) pointers.push_back(model.get());
    const Batch batch = tiny_batch();
    const auto listed = Ensemble(pointers).translate(batch, {.beam_size = beam_size, .max_sent_length = 4});

    for (std::size_t i = 0; i < batch.size(); ++i) {
      const auto masked = wordy_models(*backend, members);
      const Ids own = shortlist.translations_of(batch[i].source);
      for (int m = 0; m < members; ++m) {
        pointers[m] = masked[m].get();
        const Matrix bias = masked[m]->parameters().generator.bias->value();
        for (WordId word = 5; word < bias.cols; ++word) {
          if (std::ranges::count(own, word) == 0) backend->upload(std::vector{-1000.0F}.data(), bias.columns(word, 1));
        }
      }
      const Hypothesis expected = Ensemble(pointers).translate({batch[i]}, {beam_size, 4})[0][0];
      EXPECT_EQ(listed[i][0].words, expected.words);
      EXPECT_NEAR(listed[i][0].score, expected.score, -expected.score * GetParam().tolerance());
    }
  }
}

TEST_P(Translation, ConstraintsAreMetAtTheModelsOwnScores) {
  const auto backend = GetParam().make();
  const auto models = wordy_models(*backend, 2);
  Batch batch = tiny_batch();
  std::vector<Constraints> constraints(batch.size());
  constraints[0] = {.prefix = {9, 8}, .terms = {{10, 6}, {kUnknown}}};
  constraints[2] = {.terms = {{7}}};
  for (const auto& [members, uses_shortlist] : {std::pair(1, false), {2, false}, {1, true}}) {
    if (uses_shortlist) models[0]->set_shortlist(one_translation_each(models[0]->vocabularies()));
    Ensemble translator(members == 1 ? std::vector{models[0].get()} : std::vector{models[0].get(), models[1].get()});
    const auto best =
        translator.translate(batch, {.beam_size = 3, .max_sent_length = 7, .block_ngram_repeat = 2}, constraints);
    for (std::size_t i = 0; i < batch.size(); ++i) batch[i].target = best[i].at(0).words;
    const std::vector<double> forced = translator.score(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const auto& [words, score, log_prob, attention, term_starts, truncated, labels] = best[i][0];
      EXPECT_TRUE(std::ranges::equal(std::span(words).first(constraints[i].prefix.size()), constraints[i].prefix));
      for (std::size_t k = 0; k < constraints[i].terms.size(); ++k) {
        const Ids& term = constraints[i].terms[k];
        EXPECT_TRUE(std::ranges::equal(std::span(words).subspan(term_starts.at(k), term.size()), term));
      }
      // A shortlist's softmax is over fewer words.
      const double slack = -forced[i] * GetParam().tolerance();
      EXPECT_GE(score, forced[i] - slack);
      EXPECT_LE(score, uses_shortlist ? 0 : forced[i] + slack);
    }
  }
}

TEST(Shortlist, FitsOnlyIfEveryIndexIsInPlace) {
  const Shortlist good{{0, 1, 2, 3, 5}, {0, 2, 2, 3}, {4, 6, 4}};
  EXPECT_TRUE(good.fits(3, 7));
  EXPECT_EQ(good.translations_of(Ids{2, 1, 0}), (Ids{4, 6}));
  EXPECT_FALSE(good.fits(2, 7));
  EXPECT_FALSE(good.fits(3, 6));
  EXPECT_FALSE((Shortlist{{0, 1, 3, 2, 5}, good.offsets, good.translations}.fits(3, 7)));
  EXPECT_FALSE((Shortlist{good.frequent, {0, 2, 1, 3}, good.translations}.fits(3, 7)));
  EXPECT_FALSE((Shortlist{good.frequent, good.offsets, {4, 5, 4}}.fits(3, 7)));
  EXPECT_FALSE((Shortlist{good.frequent, good.offsets, {4, -1, 4}}.fits(3, 7)));
}

// The words' scores depend on the labels that the decoder has read, so teacher forcing repeats them only with those.
TEST_P(Translation, TheSearchReadsTheLabelsThatItReturns) {
  const auto backend = GetParam().make();
  for (const Variant& variant : tiny_variants()) {
    if (!variant.has_features) continue;
    const auto model = variant_model(*backend, variant);
    Ensemble translator({model.get()});
    Batch batch = tiny_batch();
    const auto best = translator.translate(batch, {.beam_size = 3, .max_sent_length = 6, .min_sent_length = 4});
    for (std::size_t i = 0; i < batch.size(); ++i) {
      batch[i].target = best[i].at(0).words;
      batch[i].labels[1] = best[i][0].labels;
      ASSERT_EQ(batch[i].labels[1].size(), 2 * batch[i].target.size());
      EXPECT_GE(std::ranges::min(batch[i].labels[1]), kSpecialCount);
    }
    const std::vector<double> forced = translator.score(batch);
    for (std::size_t i = 0; i < batch.size(); ++i)
      EXPECT_NEAR(best[i][0].score, forced[i], -forced[i] * GetParam().tolerance()) << variant.name;
  }
}

TEST_P(Translation, AWideBeamFindsWhatExhaustiveSearchFinds) {
  const auto backend = GetParam().make();
  const auto model = tiny_model(*backend);
  const Ids allowed{kUnknown, 4, 5, 6, 7, 8, 9, 10};
  std::vector<Ids> sentences;
  for (const WordId first : allowed) {
    sentences.push_back({first});
    for (const WordId second : allowed) sentences.push_back({first, second});
  }
  Batch batch;
  for (const Ids& sentence : sentences) batch.push_back({tiny_batch()[1].source, sentence});
  Ensemble translator({model.get()});
  std::vector<double> scores = translator.score(batch);
  std::ranges::sort(scores, std::greater{});
  const std::vector<Hypothesis> found = translator.translate({batch[0]}, {100, 2, 20})[0];
  for (int n = 0; n < 20; ++n) EXPECT_NEAR(found.at(n).score, scores[n], -scores[n] * GetParam().tolerance());
}

}  // namespace
}  // namespace nmt::test
