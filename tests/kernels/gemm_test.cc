#include "kernels/conformance.h"
#include "kernels/quantization.h"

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
        const Weight& weight = make.random_weight(k, n);
        const Weight& transposed = make.random_weight(n, k);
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
      const WeightPair weights{make.random_weight(n, left), make.random_weight(n, right)};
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

TEST_P(Gemm, RoundGradientsAsTheReferenceDoes) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const auto [m, k, n] : kShapes) {
      const Weight& weight = make.random_weight(k, n);
      backend.gemm(make.random(m, k), weight, Orientation::plain, make.random(m, n), Write::overwrite);
      const BackwardPass pass(backend, 1234 + k);
      backend.gemm(make.random(m, k), weight, Orientation::plain, make.random(m, n), Write::overwrite);
      const Matrix left = make.random(k, m);
      const Matrix right = make.random(k, n);
      backend.weight_gradient(left, right, make.random(m, n), Write::add);
    }
    const Matrix many_tokens = make.random(kInt8SlabTokens + 37, 3);
    backend.weight_gradient(many_tokens, many_tokens, make.random(3, 3), Write::overwrite);
  });
}

// Each thread may take some of the sentences through the whole loop.
TEST_P(Gemm, RunInATimeLoopOfManySentences) {
  const auto calls = [](Backend& backend, Arguments& make) {
    std::vector<int> lengths(100, 3);
    std::fill_n(lengths.begin(), 30, 2);
    const SequenceLayout layout = SequenceLayout::packed(lengths);
    const Matrix inputs = make.random(layout.rows(), 20);
    const Matrix outputs = make.random(layout.rows(), 200);
    const Weight& weight = make.random_weight(200, 20);
    backend.prepare_gemm(weight, layout.rows(), Purpose::inference);
    backend.sequence({&layout, 0, &layout}, [&](int step) {
      const auto rows = [&](Matrix all) { return all.row_range(layout.first_row(step), layout.rows_at(step)); };
      backend.gemm(rows(inputs), weight, Orientation::transposed, rows(outputs), Write::add);
      backend.copy(rows(inputs), rows(outputs).columns(3, 20), Write::add);
    });
  };
  if (!GetParam().name.starts_with("cuda")) expect_conformance(GetParam(), calls);
}

TEST_P(Gemm, SeesAWeightThatWasUploadedUpdatedOrRebound) {
  const auto calls = [](Backend& backend, Arguments& make) {
    const Matrix input = make.random(3, 20);
    Weight weight(make.random(20, 9));
    const auto use = [&] { backend.gemm(input, weight, Orientation::plain, make.random(3, 9), Write::overwrite); };
    use();
    backend.upload(std::vector<float>(9, 4).data(), weight.values().row_range(5, 1));
    weight.values_changed();
    use();
    backend.update({{.value = weight.values(), .gradient = make.random(20, 9), .weight = &weight}}, {});
    use();
    weight.rebind(make.random(20, 9));
    use();
  };
  expect_conformance(GetParam(), calls, GetParam().tolerance());
}

TEST_P(Gemm, ANewHandleAtAnOldAddressHasNoStaleCopy) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    const Matrix memory = make.random(20, 9);
    for (int round = 0; round < 2; ++round) {
      backend.copy(make.random(20, 9), memory, Write::overwrite);
      backend.gemm(make.random(3, 20), Weight(memory), Orientation::plain, make.random(3, 9), Write::overwrite);
    }
  });
}

TEST_P(Gemm, SeesAnUpdateOfAParameterWhoseColumnsItReadsInRanges) {
  const auto calls = [](Backend& backend, Arguments& make) {
    // The two ranges leave a gap, meet, or overlap.
    for (const auto& [first_end, second_start] : {std::pair(1, 3), {5, 5}, {8, 8}, {9, 4}, {19, 7}}) {
      const Weight& parameter = make.weight(make.without_bf16(12, 19));
      const std::array ranges{&parameter.columns(second_start, 19 - second_start), &parameter.columns(0, first_end)};
      const auto use = [&] {
        for (const Weight* range : ranges) {
          backend.gemm(make.random(3, range->values().cols), *range, Orientation::transposed, make.random(3, 12),
                       Write::overwrite);
        }
      };
      use();
      backend.update({{.value = parameter.values(), .gradient = make.random(12, 19), .weight = &parameter}}, {});
      use();
    }
  };
  expect_conformance(GetParam(), calls, GetParam().tolerance());
}

TEST_P(Gemm, RoundOperandsToTheNearestEvenOnlyInBf16) {
  if (GetParam().precision == Precision::int8) GTEST_SKIP() << "int8 has tests of its own rounding";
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
  backend->gemm(values, Weight(one), Orientation::plain, column, Write::overwrite);
  backend->gemm(one, Weight(values), Orientation::transposed, row, Write::overwrite);
  const double tolerance = GetParam().precision == Precision::tf32 ? 0x1p-10 : 0;  // cuBLAS may round to it, or not
  for (const Matrix result : {column, row}) {
    EXPECT_TRUE(
        all_close(to_host(*backend, result), GetParam().precision == Precision::bf16 ? rounded : inputs, tolerance));
  }
}

}  // namespace
}  // namespace nmt::test
