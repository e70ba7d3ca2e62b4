#include "kernels/conformance.h"

namespace nmt::test {
namespace {

using namespace kernels;

NMT_CONFORMANCE_SUITE(Gemm);

// Rows, depth and columns: single elements, odd depths, and one more or less than a block, a panel or a tile.
constexpr std::array<std::array<int, 3>, 9> kShapes{{{1, 1, 1},
                                                     {1, 33, 65},
                                                     {7, 5, 3},
                                                     {5, 1, 17},
                                                     {64, 64, 64},
                                                     {31, 127, 257},
                                                     {257, 31, 63},
                                                     {530, 66, 130},
                                                     {70, 1100, 19}}};

TEST_P(Gemm, MultiplyInBothOrientations) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const auto [m, k, n] : kShapes) {
      for (const Write write : kBothWrites) {
        const Matrix input = make.random(m, k);
        const Matrix weight = make.random(k, n);
        const Matrix transposed = make.random(n, k);
        backend.gemm(input, weight, Orientation::plain, make.random(m, n), write);
        backend.gemm(input, transposed, Orientation::transposed, make.random(m, n), write);
        backend.gemm(make.without_bf16(m, k), weight, Orientation::plain, make.without_bf16(m, n), write);
      }
    }
  });
}

TEST_P(Gemm, JoinedAndSplit) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const auto [left, right, n] : {std::array{1, 1, 4}, {5, 9, 36}, {64, 64, 24}, {500, 21, 84}}) {
      const MatrixPair weights{make.random(n, left), make.random(n, right)};
      backend.gemm(make.random(3, right), weights.right, Orientation::transposed, make.random(3, n), Write::add);
      for (const Write write : kBothWrites) {
        backend.gemm_joined(make.pair(7, left, right, /*are_operands=*/true), weights, make.without_bf16(7, n), write);
      }
      backend.gemm_split(make.random(7, n), weights, make.pair(7, left, right, /*are_operands=*/false));

      // Activations that lie apart take two GEMMs, and a weight that has been joined still serves alone.
      const MatrixPair apart{make.random(7, left), make.random(7, right)};
      backend.gemm_joined(apart, weights, make.random(7, n), Write::overwrite);
      backend.gemm_split(make.random(7, n), weights, apart);
    }
  });
}

TEST_P(Gemm, WeightGradient) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const auto [m, k, n] : kShapes) {
      for (const Write write : kBothWrites) {
        const Matrix left = make.random(k, m);
        const Matrix right = make.random(k, n);
        backend.weight_gradient(left, right, write == Write::add ? make.random(m, n) : make.without_bf16(m, n), write);
      }
    }
  });
}

TEST_P(Gemm, SeeAWeightChangeThroughUploadAndUpdate) {
  const auto calls = [](Backend& backend, Arguments& make) {
    const Matrix input = make.random(3, 20);
    const Matrix weight = make.random(20, 9);
    const auto use = [&] { backend.gemm(input, weight, Orientation::plain, make.random(3, 9), Write::overwrite); };
    use();
    backend.upload(std::vector<float>(9, 4).data(), weight.row_range(5, 1));
    use();
    backend.update({{.value = weight, .gradient = make.random(20, 9)}}, {});
    use();
  };
  expect_conformance(GetParam(), calls, GetParam().tolerance());
}

TEST_P(Gemm, SeeAnUpdateOfAParameterWhoseColumnsTheyReadInRuns) {
  const auto calls = [](Backend& backend, Arguments& make) {
    for (const int first_run : {0, 5, 8}) {  // Without a first run, no GEMM reads some of the columns.
      const Matrix parameter = make.without_bf16(12, 19);
      const auto use = [&] {
        for (const Matrix run : {parameter.columns(0, first_run),
                                 parameter.columns(std::max(first_run, 3), 19 - std::max(first_run, 3))}) {
          if (run.cols == 0) continue;
          backend.gemm(make.random(3, run.cols), run, Orientation::transposed, make.random(3, 12), Write::overwrite);
        }
      };
      use();
      backend.update({{.value = parameter, .gradient = make.random(12, 19)}}, {});
      use();
    }
  };
  expect_conformance(GetParam(), calls, GetParam().tolerance());
}

TEST_P(Gemm, RoundOperandsToTheNearestEvenOnlyInBf16) {
  const std::vector<float> inputs{1 + 0x1p-8F, 1 + 0x3p-8F, 1 + 0x1.1p-8F, -1 - 0x1.fp-8F, 1 + 0x1p-9F};
  const std::vector<float> rounded{1, 1 + 0x1p-6F, 1 + 0x1p-7F, -1 - 0x1p-7F, 1};
  const auto backend = GetParam().make();
  Workspace memory(*backend);
  const Matrix values = memory.matrix(5, 1);
  const Matrix one = memory.matrix(1, 1);
  const Matrix column = memory.matrix(5, 1);
  const Matrix row = memory.matrix(1, 5);
  backend->upload(inputs.data(), values);
  backend->upload(std::vector{1.0F}.data(), one);
  backend->gemm(values, one, Orientation::plain, column, Write::overwrite);
  backend->gemm(one, values, Orientation::transposed, row, Write::overwrite);
  const double tolerance = GetParam().precision == Precision::tf32 ? 0x1p-10 : 0;  // cuBLAS may round to it, or not
  for (const Matrix result : {column, row}) {
    EXPECT_TRUE(
        all_close(to_host(*backend, result), GetParam().precision == Precision::bf16 ? rounded : inputs, tolerance));
  }
}

}  // namespace
}  // namespace nmt::test
