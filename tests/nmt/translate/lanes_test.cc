// Searches on several lanes whose translations come out empty. ThreadSanitizer runs these tests too.
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "kernels/cpu/cpu_backend.h"
#include "kernels/reference/reference_backend.h"
#include "nmt/text/subword_training.h"
#include "nmt/translate/text_translator.h"

namespace nmt::test {
namespace {

// Runs its lanes' jobs in turn, and counts how often a job changes what all lanes share.
class WatchedLanes : public kernels::ReferenceBackend<float> {
 public:
  [[nodiscard]] kernels::BackendTraits traits() const override { return {.concurrency = 2}; }

  void run_concurrently(int jobs, const std::function<void(int, int)>& work) override {
    in_lanes_ = true;
    for (; jobs_run < jobs; ++jobs_run) work(jobs_run, jobs_run % 2);
    in_lanes_ = false;
  }

  void prepare_generator(const kernels::Weight& /*weight*/, int /*rows*/, kernels::Purpose /*purpose*/) override {
    shared_changes += in_lanes_ ? 1 : 0;
  }

  int jobs_run = 0;
  int shared_changes = 0;

 private:
  bool in_lanes_ = false;
};

// Translates eight batches with a model that would write nothing but spaces.
std::vector<std::string> replaced_translations(kernels::Backend& backend) {
  Vocabularies vocabularies;
  vocabularies.source_segmenter.subwords = train_subwords({"the red dog sees a cat"}, {20, SubwordType::bpe});
  for (const std::string& piece : vocabularies.source_segmenter.subwords->alphabet()) vocabularies.source.add(piece);
  vocabularies.target = vocabularies.source;
  vocabularies.target_segmenter = vocabularies.source_segmenter;
  Model model(backend, {.layers = 1, .rnn_size = 8, .word_vec_size = 8}, vocabularies);
  model.initialize(0.5, 1);
  std::vector<float> bias(vocabularies.target.size());
  bias.at(vocabularies.target.id(kSpaceMark)) = 30;
  backend.upload(bias.data(), model.parameters().generator.bias->value());

  std::vector<TextRequest> requests;
  for (std::string text = "a"; requests.size() < 16; text += " cat") requests.push_back({text});
  std::vector<std::string> texts;
  for (const TextTranslation& translation :
       TextTranslator(std::vector{&model})
           .translate(requests, {{.search = {.beam_size = 1, .max_sent_length = 3}, .batch_size = 2}})) {
    EXPECT_TRUE(translation.best().was_empty);
    EXPECT_NE(translation.best().text, "");
    texts.push_back(translation.best().text);
  }
  return texts;
}

TEST(Lanes, ChangeNothingThatTheyShareWhenATranslationIsEmpty) {
  WatchedLanes backend;
  (void)replaced_translations(backend);
  EXPECT_EQ(backend.jobs_run, 8);
  EXPECT_EQ(backend.shared_changes, 0);
}

TEST(Lanes, ReplaceEmptyTranslationsAsOneThreadDoes) {
  const auto on_threads = [](int threads) {
    return replaced_translations(
        *kernels::make_cpu_backend({.threads = threads, .precision = kernels::Precision::fp32}));
  };
  EXPECT_EQ(on_threads(4), on_threads(1));
}

}  // namespace
}  // namespace nmt::test
