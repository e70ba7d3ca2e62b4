#include <gmock/gmock.h>

#include <cmath>
#include <span>

#include "kernels/conformance.h"
#include "kernels/quantization.h"

namespace nmt::test {
namespace {

using namespace kernels;

std::vector<BackendCase> int8_cases() {
  std::vector<BackendCase> cases = backend_cases();
  std::erase_if(cases, [](const BackendCase& one) { return one.precision != Precision::int8; });
  return cases;
}

class Int8 : public OnEveryBackend {
 protected:
  Matrix matrix(int rows, int cols, const std::function<float(int row, int col)>& value) {
    std::vector<float> values;
    for (int i = 0; i < rows * cols; ++i) values.push_back(value(i / cols, i % cols));
    const Matrix result = memory.matrix(rows, cols);
    backend->upload(values.data(), result);
    return result;
  }

  std::vector<float> product(Matrix input, const Weight& weight) {
    const Matrix output = memory.matrix(input.rows, weight.values().rows);
    backend->gemm(input, weight, Orientation::transposed, output, Write::overwrite);
    return to_host(*backend, output);
  }

  std::unique_ptr<Backend> backend = GetParam().make();
  Workspace memory{*backend};
};
INSTANTIATE_TEST_SUITE_P(Conformance, Int8, testing::ValuesIn(int8_cases()), testing::PrintToStringParamName());

// Every value becomes the largest integer of its range, so each pair of products and each sum is as large as it can be.
TEST_P(Int8, TheLargestOperandsNeitherSaturateNorOverflow) {
  const auto by_row = [](int row, int /*col*/) { return row == 0 ? 1.0F : -1.0F; };
  const auto by_column = [](int /*row*/, int col) { return col == 0 ? 1.0F : -1.0F; };
  for (const int depth : {2, 500, kMaxInt8Depth}) {
    const auto sum = static_cast<float>(depth);
    const std::vector<float> expected{sum, -sum, -sum, sum};
    const Matrix rows = matrix(2, depth, by_row);
    const Weight weight(rows);
    EXPECT_TRUE(all_close(product(rows, weight), expected, 1e-6)) << depth;

    const BackwardPass pass(*backend, 5);
    EXPECT_TRUE(all_close(product(rows, weight), expected, 1e-6)) << depth;
    const Matrix columns = matrix(depth, 2, by_column);
    const Matrix gradient = memory.matrix(2, 2);
    backend->weight_gradient(columns, columns, gradient, Write::overwrite);
    EXPECT_TRUE(all_close(to_host(*backend, gradient), expected, 1e-6)) << depth;
  }
}

TEST_P(Int8, ActivationsRoundToSixtyFourthsAndWeightsTo127ths) {
  const Matrix values = matrix(1, 2, [](int /*row*/, int col) { return col == 0 ? 2.0F : 0.7F; });
  const Matrix second = matrix(1, 2, [](int /*row*/, int col) { return static_cast<float>(col); });
  EXPECT_FLOAT_EQ(product(values, Weight(second))[0], 2.0F * 22 / 64);
  EXPECT_FLOAT_EQ(product(second, Weight(values))[0], 2.0F * 44 / 127);
}

TEST_P(Int8, AGradientFarBelowOneStepSurvivesOnAverage) {
  constexpr int kKeys = 4000;
  constexpr float kSmall = 0.1F / 127;
  const Matrix gradient = matrix(1, 3, [](int /*row*/, int col) { return col == 0 ? 1 : kSmall; });
  const Weight last(matrix(1, 3, [](int /*row*/, int col) { return col == 2 ? 1.0F : 0.0F; }));
  EXPECT_EQ(product(gradient, last)[0], 0);
  double total = 0;
  for (int key = 0; key < kKeys; ++key) {
    const BackwardPass pass(*backend, key);
    total += product(gradient, last)[0];
  }
  EXPECT_NEAR(total / kKeys, kSmall, 0.15 * kSmall);  // This is three standard deviations.
}

// A single draw is noisy, and a back end has tiles of its own, so this compares means.
TEST_P(Int8, TheGeneratorsGradientsAreThoseOfTheReferenceOnAverage) {
  const auto mean_gradients = [](Backend& device) {
    constexpr int kKeys = 50;
    Arguments make(device);
    const GeneratorLoss loss{make.random(140, 12),
                             &make.random_weight(1100, 12),
                             make.random(1, 1100),
                             make.random_indices(140, 0, 1099),
                             0.1,
                             make.random(140, 1),
                             make.random(140, 12),
                             make.random(1100, 12),
                             make.random(1, 1100)};
    const std::array means{make.random(140, 12, 0), make.random(1100, 12, 0)};
    for (int key = 0; key < kKeys; ++key) {
      const BackwardPass pass(device, key);
      device.generator_loss(loss);
      device.lerp(loss.input_gradient, 1.0 / (key + 1), means[0]);
      device.lerp(loss.weight_gradient, 1.0 / (key + 1), means[1]);
    }
    return std::array{to_host(device, means[0]), to_host(device, means[1])};
  };
  ReferenceBackend<double> reference(Precision::int8);
  const auto actual = mean_gradients(*backend);
  const auto expected = mean_gradients(reference);
  for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_TRUE(all_close(actual[i], expected[i], 5e-3)) << i;
}

TEST_P(Int8, ZerosStayZeroAndWhatIsNotFiniteStaysSo) {
  const std::vector<float> odd_ones{0, 1e-38F, NAN, INFINITY};
  const Matrix odd = matrix(4, 21, [&](int row, int col) { return col == 9 ? odd_ones[row] : 0; });
  const Matrix ones = matrix(1, 21, [](int /*row*/, int /*col*/) { return 1.0F; });
  const auto not_finite = testing::Truly([](float value) { return !std::isfinite(value); });
  EXPECT_THAT(product(odd, Weight(ones)), testing::ElementsAre(0, 0, not_finite, not_finite));
  EXPECT_THAT(product(ones, Weight(odd)), testing::ElementsAre(0, 0, not_finite, not_finite));
}

TEST_P(Int8, AWeightThatIsHeldInInt8GivesTheSameResults) {
  Arguments make(*backend);
  for (const int depth : {36, 37}) {
    const Matrix input = make.random(5, depth);
    const Weight& plain = make.random_weight(70, depth);
    const Weight held(memory.constant(70, depth));
    const std::vector<float> values = to_host(*backend, plain.values());
    backend->upload(values.data(), held.values());
    EXPECT_EQ(held.values().quantized(), backend->traits().holds_int8);
    EXPECT_EQ(product(input, held), product(input, plain));

    for (const Matrix row : {memory.matrix(1, depth), memory.constant(1, depth)}) {
      backend->gather_rows(held.values(), make.indices({1}), row, Write::overwrite);
      EXPECT_THAT(to_host(*backend, row),
                  testing::Pointwise(testing::FloatNear(0.5F / 127), std::span(values).subspan(depth, depth)));
    }
  }
}

}  // namespace
}  // namespace nmt::test
