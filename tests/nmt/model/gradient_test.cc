#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numeric>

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

// A device has no double, so the checks above hold only for the reference that it is compared with. This one is direct.
std::vector<BackendCase> opencl_cases() {
  std::vector<BackendCase> cases = backend_cases();
  std::erase_if(cases, [](const BackendCase& backend) { return backend.name != "opencl"; });
  return cases;
}

using OwnGradient = OnEveryBackend;
INSTANTIATE_TEST_SUITE_P(Conformance, OwnGradient, testing::ValuesIn(opencl_cases()),
                         testing::PrintToStringParamName());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(OwnGradient);

// In fp32 one element moves the loss too little to measure, so each parameter moves as a whole, along its gradient.
TEST_P(OwnGradient, MatchesFiniteDifferencesAlongItself) {
  const auto backend = GetParam().make();
  for (const Variant& variant : tiny_variants()) {
    const auto model = variant_model(*backend, variant);
    const Batch batch = batch_for(variant.options);
    Network network = network_for(*model, batch);
    const auto objective = [&] {
      network.train(batch, {variant.options.dropout, 5, 17}, 0.1, Write::overwrite);
      return backend->take_loss().objective;
    };
    const double loss = objective();
    std::vector<std::vector<float>> gradients;
    for (const Parameter& parameter : model->parameters().all)
      gradients.push_back(parameter.frozen() ? std::vector<float>() : dense_gradient(*backend, parameter));
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      const Parameter& parameter = model->parameters().all[i];
      if (parameter.frozen()) continue;
      const std::vector<float> original = to_host(*backend, parameter.value());
      const double norm =
          std::sqrt(std::inner_product(gradients[i].begin(), gradients[i].end(), gradients[i].begin(), 0.0));
      const auto move = [&](double distance) {
        std::vector<float> moved = original;
        for (std::size_t k = 0; k < moved.size(); ++k)
          moved[k] += static_cast<float>(distance * gradients[i][k] / norm);
        backend->upload(moved.data(), parameter.value());
        parameter.weight.values_changed();
      };
      constexpr double kStep = 0.02;
      move(kStep);
      const double above = objective();
      move(-kStep);
      const double slope = (above - objective()) / (2 * kStep);
      move(0);
      const double rounding = 2 * std::numeric_limits<float>::epsilon() * loss / kStep;
      EXPECT_LE(std::abs(slope - norm), rounding + 0.005 * norm) << variant.name << ", " << parameter.name;
    }
  }
}

}  // namespace
}  // namespace nmt::test
