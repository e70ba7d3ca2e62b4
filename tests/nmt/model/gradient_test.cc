#include <cmath>

#include "support/backends.h"
#include "support/tiny_model.h"

namespace nmt::test {
namespace {

struct Variant {
  std::string name;
  int layers;
  EncoderType encoder_type;
  Merge merge;
  double dropout;
  double label_smoothing;
  bool padded;
};

std::ostream& operator<<(std::ostream& stream, const Variant& variant) { return stream << variant.name; }

using Gradient = testing::TestWithParam<Variant>;

INSTANTIATE_TEST_SUITE_P(Model, Gradient,
                         testing::Values(Variant{"plain", 2, EncoderType::rnn, Merge::sum, 0, 0, false},
                                         Variant{"one_layer", 1, EncoderType::rnn, Merge::sum, 0.3, 0, false},
                                         Variant{"three_layers", 3, EncoderType::rnn, Merge::sum, 0.3, 0.1, false},
                                         Variant{"dbrnn_concat", 2, EncoderType::dbrnn, Merge::concat, 0.3, 0.1, false},
                                         Variant{"dbrnn_sum", 2, EncoderType::dbrnn, Merge::sum, 0.3, 0, false},
                                         Variant{"padded", 2, EncoderType::dbrnn, Merge::concat, 0.3, 0.1, true}),
                         testing::PrintToStringParamName());

// Every element of every parameter, against central differences in double.
TEST_P(Gradient, MatchesFiniteDifferences) {
  const Variant& variant = GetParam();
  kernels::ReferenceBackend<double> packed;
  PaddedBackend<double> padded;
  kernels::Backend& backend = variant.padded ? padded : packed;
  ModelOptions options = tiny_options();
  options.layers = variant.layers;
  options.rnn_size = 4;
  options.encoder_type = variant.encoder_type;
  options.brnn_merge = variant.merge;
  const auto model = tiny_model(backend, options);
  const Batch batch = tiny_batch();
  Network network = network_for(*model, batch);
  const auto objective = [&] {
    network.train(batch, {variant.dropout, 5, 17}, variant.label_smoothing, Write::overwrite);
    return backend.take_loss().objective;
  };

  for (const Parameter& parameter : model->weights().all) {
    objective();
    const std::vector<float> analytic = dense_gradient(backend, parameter);
    double largest = 0;
    for (int i = 0; i < std::ssize(analytic); ++i) {
      constexpr double kStep = 1e-5;
      double& value = parameter.value.row<double>(i / parameter.cols)[i % parameter.cols];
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

}  // namespace
}  // namespace nmt::test
