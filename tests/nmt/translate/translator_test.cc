#include "nmt/translate/translator.h"

#include <future>
#include <numeric>

#include "nmt/nmt.h"
#include "support/training.h"

namespace nmt::test {
namespace {

using Strings = std::vector<std::string>;

class TrainedTranslator : public WithCorpus {
 protected:
  // The model learns the corpus by heart.
  std::string trained_checkpoint() {
    return run(small_run({{"valid_src", ""},
                          {"valid_tgt", ""},
                          {"dropout", "0"},
                          {"learning_rate", "0.03"},
                          {"start_decay_at", "50"},
                          {"save_every_epochs", "50"},
                          {"end_epoch", "50"}}))
        .checkpoint;
  }

  TrainedTranslator() { translator.load(translator.prepare({})); }

  std::vector<TextTranslation> translate(const Strings& sources, const CallOptions& options,
                                         const Strings& references = {}) {
    std::vector<TextRequest> requests;
    for (const std::string& source : sources) requests.push_back({source});
    return translator.translate(requests, translator.prepare(options), references);
  }

  std::string checkpoint = trained_checkpoint();
  Translator translator{{.models = {checkpoint}, .device = {.precision = kernels::Precision::fp32, .threads = 1}},
                        log()};
};

TEST_F(TrainedTranslator, AnswersEachSourceInOrderWhateverItsBatch) {
  const Strings sources{"0 1 2", "", "3 3 1 2 0", " 3\t0\u00a01 ", "2", "unseen 1 1"};
  const std::vector<TextTranslation> together = translate(sources, {.batch_size = 4});
  ASSERT_EQ(together.size(), sources.size());
  EXPECT_EQ(together[0].best().text, "two one zero");
  EXPECT_TRUE(together[1].hypotheses.empty());
  EXPECT_EQ(together[3].source.text, "3 0 1");
  EXPECT_EQ(together[3].best().text, "one zero three");
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const TextTranslation alone = translate(Strings{sources[i]}, {}).at(0);
    EXPECT_EQ(alone.best().text, together[i].best().text);
    EXPECT_NEAR(alone.best().score, together[i].best().score, 1e-4);
  }
}

TEST_F(TrainedTranslator, ScoresAReferenceAsTheSearchDoes) {
  const Strings source{"1 2 3"};
  const TextTranslation found =
      translate(source, {.search = {.n_best = 3}, .output_attention = true, .output_alignment = true}).at(0);
  ASSERT_EQ(found.hypotheses.size(), 3);
  EXPECT_GT(found.hypotheses[0].score, found.hypotheses[1].score);
  for (const TextHypothesis& hypothesis : found.hypotheses) {
    EXPECT_THAT(translate(source, {}, Strings{hypothesis.text}).at(0).reference_score,
                testing::Optional(testing::DoubleNear(hypothesis.score, 1e-3)));
    ASSERT_EQ(hypothesis.alignment.size(), hypothesis.tokens.size());
    for (const auto& [source_word, target_word] : hypothesis.alignment) {
      const std::vector<float>& weights = hypothesis.attention.at(target_word);
      EXPECT_NEAR(std::reduce(weights.begin(), weights.end()), 1, 1e-5);
      EXPECT_EQ(weights.at(source_word), std::ranges::max(weights));
    }
  }
}

TEST_F(TrainedTranslator, TranslatesALongSourceInParts) {
  Strings source{""};
  for (int i = 0; i <= kMaxInputTokens; ++i) source[0] += "1 ";
  const TextTranslation whole = translate(source, {.search = {.beam_size = 1}}).at(0);
  EXPECT_EQ(whole.source.tokens.size(), kMaxInputTokens + 1);
  EXPECT_THAT(whole.notices, testing::Contains(testing::Field(
                                 &Notice::text, testing::HasSubstr("of 1001 tokens was translated in parts"))));
  EXPECT_FALSE(whole.has(NoticeKind::cut));
  EXPECT_ANY_THROW((void)translate(Strings{"1", "2"}, {}, Strings{"one"}));
}

TEST_F(TrainedTranslator, BuildsAToolAgainOnlyForOtherSettings) {
  const CallOptions options{.split_sentences = true, .protect_patterns = {"a+"}, .glossary = write("terms", "1\tone")};
  const PreparedCall first = translator.prepare(options);
  EXPECT_FALSE(translator.prepare({}).reads_documents());
  const PreparedCall again = translator.prepare(options);
  EXPECT_EQ(std::tie(again.splitter, again.protection, again.glossary),
            std::tie(first.splitter, first.protection, first.glossary));
  translator.forget_files();
  EXPECT_NE(translator.prepare(options).glossary, first.glossary);
  EXPECT_NE(translator.prepare({.protect = true}).protection, first.protection);
  EXPECT_NE(translator.prepare({.split_sentences = true, .source_language = "de"}).splitter, first.splitter);
}

TEST_F(TrainedTranslator, GivesTheInstalledInterfaceDocumentsAndTerms) {
  TranslationModel model(checkpoint, {.threads = 1});
  const TranslateSettings settings{.split_sentences = true, .protect = true, .glossary = {{"3", "drei"}}};
  EXPECT_THAT(model.translate({"<p>3 1 2</p>"}, settings).at(0).text, testing::MatchesRegex("<p>.*drei.*</p>"));
  std::string many;
  for (int i = 0; i <= kMaxSpansInLine; ++i) many += "%s ";
  EXPECT_THAT([&] { return model.translate({many}, settings); },
              testing::ThrowsMessage<std::exception>(testing::HasSubstr("limit of 10,000")));
}

TEST_F(TrainedTranslator, ServesTheInstalledInterfaceFromTwoThreads) {
  const auto in_own_model = [&] { return TranslationModel(checkpoint, {.threads = 1}).translate({"0 1 2", ""}); };
  std::future<std::vector<nmt::Translation>> other = std::async(std::launch::async, in_own_model);
  const double score = translate(Strings{"0 1 2"}, {}).at(0).best().score;
  for (const std::vector<nmt::Translation>& translations : {in_own_model(), other.get()}) {
    EXPECT_THAT(translations, testing::ElementsAre(testing::FieldsAre("two one zero", testing::DoubleNear(score, 1e-5),
                                                                      false, testing::IsEmpty(),
                                                                      testing::DoubleNear(std::exp(score / 4), 1e-5)),
                                                   testing::FieldsAre("", 0, false, testing::IsEmpty(), 1)));
  }
}

}  // namespace
}  // namespace nmt::test
