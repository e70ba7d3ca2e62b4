#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "support/backends.h"
#include "support/tiny_model.h"

namespace nmt::test {
namespace {

using Gradient = testing::TestWithParam<std::tuple<Variant, bool>>;

INSTANTIATE_TEST_SUITE_P(Model, Gradient, testing::Combine(testing::ValuesIn(tiny_variants()), testing::Bool()),
                         [](const auto& test) {
                           return std::get<0>(test.param).name + (std::get<1>(test.param) ? "_padded" : "");
                         });

// Every element of every parameter is held to central differences in double. A pass touches the same memory whichever
// element is moved, so the sanitizers try only each parameter's steepest.
void expect_finite_differences(Model& model, const std::function<double()>& objective) {
  const bool is_sanitized = std::getenv("NMT_TEST_SANITIZED") != nullptr;
  kernels::Backend& backend = model.backend();
  for (const Parameter& parameter : model.parameters().all) {
    if (parameter.frozen()) continue;
    objective();
    const std::vector<float> analytic = dense_gradient(backend, parameter);
    const auto steepest =
        std::ranges::max_element(analytic, {}, [](float slope) { return std::abs(slope); }) - analytic.begin();
    double largest = 0;
    for (int i = 0; i < std::ssize(analytic); ++i) {
      if (is_sanitized && i != steepest) continue;
      constexpr double kStep = 1e-5;
      double& value = parameter.value().row<double>(i / parameter.cols())[i % parameter.cols()];
      const double original = value;
      value = original + kStep;
      const double above = objective();
      value = original - kStep;
      const double numeric = (above - objective()) / (2 * kStep);
      value = original;
      ASSERT_LE(std::abs(analytic[i] - numeric), 1e-8 + 1e-6 * std::abs(numeric))
          << parameter.name << ", element " << i;
      largest = std::max(largest, std::abs(numeric));
    }
    EXPECT_GT(largest, 1e-5) << parameter.name << " has too little effect for the check to mean anything";
  }
}

TEST_P(Gradient, MatchesFiniteDifferences) {
  const ModelOptions options = std::get<0>(GetParam()).options;
  kernels::ReferenceBackend<double> packed;
  PaddedBackend<double> padded;
  kernels::Backend& backend = std::get<1>(GetParam()) ? padded : packed;
  const auto model = variant_model(backend, std::get<0>(GetParam()));
  const Batch batch = batch_for(options);
  Network network = network_for(*model, batch);
  expect_finite_differences(*model, [&] {
    network.train(batch, {options.dropout, 5, 17}, options.dropout / 3, Write::overwrite);
    return backend.take_loss().objective;
  });
}

TEST(SampledSoftmaxGradient, MatchesFiniteDifferences) {
  for (const bool shared : {false, true}) {
    PaddedBackend<double> backend;
    const auto model =
        tiny_model(backend, {.layers = 1, .rnn_size = 3, .word_vec_size = 3, .share_decoder_embeddings = shared}, 2);
    Network network = network_for(*model, sampled_batch());
    expect_finite_differences(*model, [&] {
      network.sample_words(tiny_sample());
      network.train(sampled_batch(), {0.3, 5, 17}, 0.1, Write::overwrite);
      return backend.take_loss().objective;
    });
  }
}

}  // namespace
}  // namespace nmt::test
