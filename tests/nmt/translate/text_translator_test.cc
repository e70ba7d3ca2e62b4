#include "nmt/translate/text_translator.h"

#include <future>
#include <numeric>

#include "kernels/cpu/cpu_backend.h"
#include "nmt/nmt.h"
#include "nmt/translate/model_loading.h"
#include "support/training.h"

namespace nmt::test {
namespace {

using Strings = std::vector<std::string>;

class TrainedTranslator : public WithCorpus {
 protected:
  // The model learns the corpus by heart.
  std::string trained_checkpoint() {
    TrainOptions options = small_run();
    options.valid = {};
    options.model.dropout = 0;
    options.learning_rate = 0.03;
    options.schedule.start_epoch = options.save_every_epochs = options.end_epoch = 50;
    return run(options).checkpoint;
  }

  std::string checkpoint = trained_checkpoint();
  std::unique_ptr<kernels::Backend> backend =
      kernels::make_cpu_backend({.threads = 1, .precision = kernels::Precision::fp32});
  std::vector<std::unique_ptr<Model>> models = ModelFiles({checkpoint}, log()).load({}, *backend, log());
  TextTranslator translator{models};
};

TEST_F(TrainedTranslator, AnswersEachSourceInOrderWhateverItsBatch) {
  const Strings sources{"0 1 2", "", "3 3 1 2 0", " 3\t0\u00a01 ", "2", "unseen 1 1"};
  const std::vector<TextTranslation> together = translator.translate(sources, {.batch_size = 4});
  ASSERT_EQ(together.size(), sources.size());
  EXPECT_EQ(together[0].best().text, "two one zero");
  EXPECT_TRUE(together[1].hypotheses.empty());
  EXPECT_EQ(together[3].source.text, "3 0 1");
  EXPECT_EQ(together[3].best().text, "one zero three");
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const TextTranslation alone = translator.translate(Strings{sources[i]}, {}).at(0);
    EXPECT_EQ(alone.best().text, together[i].best().text);
    EXPECT_NEAR(alone.best().score, together[i].best().score, 1e-4);
  }
}

TEST_F(TrainedTranslator, ScoresAReferenceAsTheSearchDoes) {
  const Strings source{"1 2 3"};
  const TextTranslation found = translator.translate(source, {.search = {.n_best = 3}, .aligns = true}).at(0);
  ASSERT_EQ(found.hypotheses.size(), 3);
  EXPECT_GT(found.hypotheses[0].score, found.hypotheses[1].score);
  for (const TextHypothesis& hypothesis : found.hypotheses) {
    EXPECT_THAT(translator.translate(source, {}, Strings{hypothesis.text}).at(0).reference_score,
                testing::Optional(testing::DoubleNear(hypothesis.score, 1e-3)));
    ASSERT_EQ(hypothesis.alignment.size(), hypothesis.tokens.size());
    for (const auto& [source_word, target_word] : hypothesis.alignment) {
      const std::vector<float>& weights = hypothesis.attention.at(target_word);
      EXPECT_NEAR(std::reduce(weights.begin(), weights.end()), 1, 1e-5);
      EXPECT_EQ(weights.at(source_word), std::ranges::max(weights));
    }
  }
}

TEST_F(TrainedTranslator, CutsOrRefusesALongSource) {
  Strings source{""};
  for (int i = 0; i <= kMaxInputTokens; ++i) source[0] += "1 ";
  TranslationOptions options{.search = {.beam_size = 1, .max_sent_length = 3}};
  const TokenizedText cut = translator.translate(source, options).at(0).source;
  EXPECT_EQ(cut.tokens.size(), kMaxInputTokens);
  EXPECT_EQ(cut.uncut_length, kMaxInputTokens + 1);
  options.refuses_past_limits = true;
  EXPECT_THAT([&] { return translator.translate(source, options); }, fails_with("tokens"));
  EXPECT_ANY_THROW((void)translator.translate(Strings{"1", "2"}, {}, Strings{"one"}));
}

TEST_F(TrainedTranslator, GivesTheInstalledInterfaceDocumentsAndTerms) {
  TranslationModel model(checkpoint, {.threads = 1});
  const TranslateSettings settings{.split_sentences = true, .protect = true, .glossary = {{"3", "drei"}}};
  EXPECT_THAT(model.translate({"<p>3 1 2</p>"}, settings).at(0).text, testing::MatchesRegex("<p>.*drei.*</p>"));
  std::string many;
  for (int i = 0; i <= kMaxTerms; ++i) many += "3 ";
  EXPECT_THAT([&] { return model.translate({many}, settings); },
              testing::ThrowsMessage<std::exception>(testing::HasSubstr("limit of 64")));
}

TEST_F(TrainedTranslator, ServesTheInstalledInterfaceFromTwoThreads) {
  const auto translate = [&] { return TranslationModel(checkpoint, {.threads = 1}).translate({"0 1 2", ""}); };
  std::future<std::vector<nmt::Translation>> other = std::async(std::launch::async, translate);
  const double score = translator.translate(Strings{"0 1 2"}, {}).at(0).best().score;
  for (const std::vector<nmt::Translation>& translations : {translate(), other.get()}) {
    EXPECT_THAT(translations, testing::ElementsAre(testing::FieldsAre("two one zero", testing::DoubleNear(score, 1e-5)),
                                                   testing::FieldsAre("", 0)));
  }
}

}  // namespace
}  // namespace nmt::test
