#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/conformance.h"

namespace nmt::test {
namespace {

using namespace kernels;

NMT_CONFORMANCE_SUITE(Rows);

TEST_P(Rows, ZeroGatherAndSum) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const int cols : kAwkwardWidths) {
      const Matrix source = make.random(53, cols);
      const Indices rows = make.random_indices(70, kNoIndex, 6);
      const RowGroups groups{make.indices({0, 3, 3, 4, 60}), make.random_indices(60, 0, 52)};
      backend.zero(make.random(53, cols));
      backend.scatter_add(source, groups, make.random(4, cols));
      for (const Write write : kBothWrites) {
        backend.gather_rows(source, rows, make.random(70, cols), write);
        backend.sum_rows(source, make.random(1, cols), write);
      }
    }
  });
}

TEST_P(Rows, ManyMovesOfDifferentKindsAndSizesInOneCall) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    std::vector<RowMove> moves;
    for (const int cols : kAwkwardWidths) {
      const Write write = kBothWrites.at(cols % 2);
      moves.push_back({.output = make.random(cols % 7, cols), .write = write});
      moves.push_back({make.random(3, cols), {}, make.random(3, cols), write});
      moves.push_back({make.random(4, cols), make.random_indices(9, kNoIndex, 3), make.random(9, cols), write});
    }
    backend.move_rows(moves);
  });
}

TEST_P(Rows, UploadsTakeEffectInOrder) {
  const auto backend = GetParam().make();
  Workspace memory(*backend);
  IndexBuffer buffer = memory.indices(4);
  buffer.upload({1, 2, 3, 4});
  buffer.upload({5, 6});
  std::vector<Indices> many;
  for (int i = 0; i < 300; ++i) many.push_back(memory.indices(1).upload({i}));
  EXPECT_EQ(to_host(*backend, buffer.capacity()), (std::vector<std::int32_t>{5, 6, 3, 4}));
  for (const int i : {0, 254, 255, 256, 299}) EXPECT_EQ(to_host(*backend, many[i])[0], i);
}

TEST_P(Rows, ResultsDownloadTogether) {
  const auto backend = GetParam().make();
  Arguments make(*backend);
  for (const int rows : {3, 1100}) {  // The larger is past what a GPU packs.
    const Matrix first = make.random(rows, 1000);
    const Matrix second = make.random(2, 5);
    const std::vector<std::int32_t> words{kNoIndex, 0, 7, 0x7F800001};  // As floats, these are NaNs and a denormal.
    std::vector<float> first_values(first.size());
    std::vector<float> second_values(second.size());
    std::vector<std::int32_t> found(words.size());
    backend->download_together(
        {{{first, first_values.data()}, {second, second_values.data()}}, {{make.indices(words), found.data()}}});
    EXPECT_TRUE(first_values == to_host(*backend, first));
    EXPECT_EQ(second_values, to_host(*backend, second));
    EXPECT_EQ(found, words);
  }
}

TEST_P(Rows, Tanh) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const int cols : kAwkwardWidths) {
      for (const float scale : {1e-3F, 3.0F}) {
        const Matrix values = make.random(37, cols, scale);
        backend.tanh_forward(values);
        backend.tanh_backward(values, make.random(37, cols));
      }
    }
  });
}

TEST_P(Rows, TanhSaturatesAndKeepsANaN) {
  const auto backend = GetParam().make();
  Workspace memory(*backend);
  const Matrix values = memory.matrix(1, 5);
  backend->upload(std::vector<float>{60, -1e30F, INFINITY, 0, NAN}.data(), values);
  backend->tanh_forward(values);
  EXPECT_TRUE(all_close(to_host(*backend, values.columns(0, 4)), {1, -1, 1, 0}, 1e-6));
  EXPECT_TRUE(std::isnan(to_host(*backend, values)[4]));
}

TEST_P(Rows, DropoutDrawsTheSameMasks) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const int cols : kAwkwardWidths) {
      for (const double rate : {0.0, 0.3}) {
        const Dropout mask{rate, cols % 5, make.random_indices(41, -2'000'000'000, 2'000'000'000)};
        const Matrix input = make.random(41, cols);
        for (const Write write : kBothWrites) backend.dropout(input, mask, make.random(41, cols), write);
        backend.dropout(input, mask, input, Write::overwrite);
      }
    }
  });
}

TEST_P(Rows, DropoutHasItsRateAndIndependentMasks) {
  constexpr int kSide = 300;
  const auto backend = GetParam().make();
  Workspace memory(*backend);
  std::vector<std::int32_t> keys(kSide);
  std::iota(keys.begin(), keys.end(), 0);
  const auto mask = [&](int site) {
    const Matrix values = memory.matrix(kSide, kSide);
    backend->upload(std::vector<float>(values.size(), 1).data(), values);
    backend->dropout(values, {0.25, site, memory.indices(kSide).upload(keys)}, values, Write::overwrite);
    return to_host(*backend, values);
  };
  const std::vector<float> first = mask(0);
  const std::vector<float> second = mask(1);
  const auto mean_product = [](const std::vector<float>& a, const std::vector<float>& b, std::ptrdiff_t shift) {
    return std::inner_product(a.begin() + shift, a.end(), b.begin(), 0.0) / static_cast<double>(std::ssize(a) - shift);
  };
  EXPECT_NEAR(static_cast<double>(std::ranges::count(first, 0.0F)) / (kSide * kSide), 0.25, 0.01);
  EXPECT_NEAR(mean_product(first, first, 0), 4.0 / 3, 0.02);  // what is kept is scaled to a mean of 1
  EXPECT_NEAR(mean_product(first, second, 0), 1, 0.02);       // two sites
  EXPECT_NEAR(mean_product(first, first, 1), 1, 0.02);        // two units
  EXPECT_NEAR(mean_product(first, first, kSide), 1, 0.02);    // two rows
}

}  // namespace
}  // namespace nmt::test
