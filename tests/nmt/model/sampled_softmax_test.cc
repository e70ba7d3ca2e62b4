#include <gmock/gmock.h>

#include <numeric>

#include "nmt/optimizer/optimizer.h"
#include "support/backends.h"
#include "support/tiny_model.h"

namespace nmt::test {
namespace {

std::vector<std::int64_t> zipf_counts(int words) {
  std::vector<std::int64_t> counts(words);
  for (int word = 0; word < words; ++word) counts[word] = 5000 / (1 + word * 7 % words);
  return counts;
}

TEST(WordSampler, TakesTheNeededWordsAndAsManyOthersAsAsked) {
  for (const int size : {1, 2, 40, 296, 297, 1000}) {
    const WordSample sample = WordSampler(zipf_counts(300), size).draw({5, 299, 5, 3}, 1);
    EXPECT_EQ(std::ssize(sample.words), std::min(3 + size, 300));
    EXPECT_THAT(sample.words, testing::IsSupersetOf({3, 5, 299}));
    EXPECT_EQ(sample.weights.back(), 1);
    EXPECT_EQ(std::accumulate(sample.weights.begin(), sample.weights.end(), 0), 300);
  }
}

TEST(WordSampler, GivesEveryWordAMeanWeightOfOne) {
  constexpr int kDraws = 10000;
  const WordSampler sampler(zipf_counts(60), 20);
  std::vector<double> means(60);
  for (int key = 0; key < kDraws; ++key) {
    const WordSample sample = sampler.draw({8, 9}, key);
    for (std::size_t i = 0; i < sample.words.size(); ++i) means[sample.words[i]] += 1.0 * sample.weights[i] / kDraws;
  }
  EXPECT_THAT(means, testing::Each(testing::DoubleNear(1, 0.1)));  // four standard errors, in a run of 7
}

NMT_CONFORMANCE_SUITE(SampledLoss);

// If the words that one stands for are its equals, the sample's estimate is exact.
TEST_P(SampledLoss, IsExactWhereTheWordsLeftOutEqualTheOneDrawn) {
  const auto backend = GetParam().make();
  kernels::ReferenceBackend<double> reference;
  const auto sampled = tiny_model(*backend, tiny_options(), 2);
  const auto exact = tiny_model(reference);
  for (const Parameter* parameter : {exact->parameters().generator.weight, exact->parameters().generator.bias}) {
    const Matrix rows = parameter->by_word(parameter->value());
    for (const int word : {0, 8, 10}) reference.copy(rows.row_range(9, 1), rows.row_range(word, 1), Write::overwrite);
  }
  Network network = network_for(*sampled, sampled_batch());
  network.sample_words(tiny_sample());
  network.train(sampled_batch(), {}, 0.2, Write::overwrite);
  network_for(*exact, sampled_batch()).train(sampled_batch(), {}, 0.2, Write::overwrite);

  const double loss = reference.take_loss().negative_log_likelihood;
  EXPECT_NEAR(backend->take_loss().negative_log_likelihood, loss, loss * GetParam().tolerance());
  EXPECT_TRUE(all_close(dense_gradient(*backend, *sampled->parameters().decoder.attention.output),
                        dense_gradient(reference, *exact->parameters().decoder.attention.output),
                        3 * GetParam().tolerance()));
}

TEST_P(SampledLoss, UpdatesFollowTheReferenceAndSpareTheOtherRows) {
  const auto weights_after = [](kernels::Backend& backend, kernels::UpdateMethod method, bool shared) {
    const auto model =
        tiny_model(backend, {.layers = 1, .rnn_size = 6, .word_vec_size = 6, .share_decoder_embeddings = shared}, 2);
    Network network = network_for(*model, tiny_batch());
    Optimizer optimizer(*model, method, 1);
    const auto update = [&](const WordSample& sample, const Batch& batch) {
      network.sample_words(sample);
      network.train(batch, {}, 0.1, Write::overwrite);
      optimizer.step(method == kernels::UpdateMethod::sgd ? 0.5 : 0.005, static_cast<int>(batch.size()));
      return to_host(backend, model->parameters().generator.weight->value().row_range(10, 1));
    };
    const std::vector<float> row =
        update({{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, {1, 1, 1, 2, 1, 1, 1, 1, 1, 1}}, tiny_batch());
    EXPECT_EQ(update(tiny_sample(), sampled_batch()), row);
    return to_host(backend, model->parameters().generator.weight->value());
  };
  for (const auto& [method, shared] :
       {std::pair(kernels::UpdateMethod::sgd, false), {kernels::UpdateMethod::adam, true}}) {
    kernels::ReferenceBackend<double> reference;
    EXPECT_TRUE(all_close(weights_after(*GetParam().make(), method, shared), weights_after(reference, method, shared),
                          GetParam().tolerance()));
  }
}

}  // namespace
}  // namespace nmt::test
