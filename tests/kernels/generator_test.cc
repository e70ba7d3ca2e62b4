#include <cmath>

#include "kernels/conformance.h"
#include "kernels/sparse_gradient.h"

namespace nmt::test {
namespace {

using namespace kernels;

NMT_CONFORMANCE_SUITE(Generator);

// Rows, hidden units and words: less than a vector, and across the borders of chunks and tiles.
constexpr std::array<std::array<int, 3>, 7> kLossShapes{
    {{1, 1, 5}, {3, 7, 4}, {17, 33, 257}, {300, 20, 1031}, {65, 70, 129}, {530, 5, 70}, {20, 9, 5200}}};

GeneratorLoss random_loss(Arguments& make, std::array<int, 3> shape, float scale) {
  const auto [rows, size, words] = shape;
  return {.inputs = make.random(rows, size),
          .weight = &make.random_weight(words, size, scale),
          .bias = make.random(1, words, scale),
          .targets = make.random_indices(rows, rows == 1 ? 0 : kNoIndex, words - 1),
          .log_probs = make.random(rows, 1)};
}

Matrix uneven_shares(Backend& backend, Arguments& make, int words) {
  std::vector<float> shares;
  for (int word = 1; word <= words; ++word) shares.push_back(static_cast<float>(2.0 * word / words / (words + 1)));
  const Matrix matrix = make.random(1, words);
  backend.upload(shares.data(), matrix);
  return matrix;
}

void run(Backend& backend, Arguments& make, const GeneratorLoss& loss) {
  backend.generator_loss(loss);
  const LossTotals totals = backend.take_loss();
  make.note(totals.negative_log_likelihood);
  make.note(totals.objective);
}

TEST_P(Generator, LossAlone) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const auto& shape : kLossShapes) {
      for (const float scale : {1.0F, 100.0F}) run(backend, make, random_loss(make, shape, scale));
    }
  });
}

GeneratorLoss with_gradients(Arguments& make, GeneratorLoss loss, Write write) {
  loss.label_smoothing = write == Write::add ? 0.2 : 0;
  loss.input_gradient = make.random(loss.inputs.rows, loss.inputs.cols, 0.1F);
  loss.weight_gradient = make.random(loss.weight->values().rows, loss.weight->values().cols, 0.1F);
  loss.bias_gradient = make.random(1, loss.bias.cols, 0.1F);
  loss.write = write;
  return loss;
}

TEST_P(Generator, LossAndGradients) {
  const auto calls = [](Backend& backend, Arguments& make) {
    for (const auto& shape : kLossShapes) {
      for (const Write write : kBothWrites) {
        GeneratorLoss loss = with_gradients(make, random_loss(make, shape, 1), write);
        if (shape[0] % 2 == 1) loss.smoothing_weights = uneven_shares(backend, make, loss.weight->values().rows);
        run(backend, make, loss);
      }
    }
  };
  expect_conformance(GetParam(), calls, GetParam().tolerance());
}

TEST_P(Generator, SparseGradients) {
  if (!GetParam().make()->traits().sparse_gradient) GTEST_SKIP() << "this back end has only the dense gradient";
  const auto calls = [](Backend& backend, Arguments& make) {
    for (const auto& shape : {std::array{1, 1, 5}, {17, 33, 257}, {140, 20, 1031}, {530, 5, 70}, {20, 9, 5200}}) {
      for (const Write write : kBothWrites) {
        GeneratorLoss loss = with_gradients(make, random_loss(make, shape, 1), write);
        loss.sparse_keys = make.random_indices(shape[0], -2'000'000'000, 2'000'000'000);
        if (shape[0] % 2 == 1) loss.smoothing_weights = uneven_shares(backend, make, loss.weight->values().rows);
        run(backend, make, loss);
      }
    }
  };
  expect_conformance(GetParam(), calls, GetParam().tolerance());
}

// Computes a loss with uniform smoothing as shards that start at the `borders` would, and leaves the sums of their
// results in its matrices.
void run_in_shards(Backend& backend, Arguments& make, const GeneratorLoss& whole, const std::vector<int>& borders) {
  const int rows = whole.inputs.rows;
  const Matrix shares = make.random(1, whole.bias.cols);
  backend.upload(std::vector(shares.cols, 1.0F / static_cast<float>(shares.cols)).data(), shares);
  std::vector<GeneratorLoss> shards;
  std::vector<double> sums(rows);
  for (std::size_t i = 0; i + 1 < borders.size(); ++i) {
    const int first = borders[i];
    const int words = borders[i + 1] - first;
    std::vector<std::int32_t> targets = to_host(backend, whole.targets);
    for (std::int32_t& word : targets) {
      if (word != kNoIndex) word = word >= first && word < first + words ? word - first : kInOtherShard;
    }
    GeneratorLoss& shard = shards.emplace_back(whole);
    shard.weight = &make.random_weight(words, whole.inputs.cols, 1);
    backend.copy(whole.weight->values().row_range(first, words), shard.weight->values(), Write::overwrite);
    shard.weight->values_changed();
    shard.bias = whole.bias.columns(first, words);
    shard.targets = make.indices(targets);
    shard.log_probs = make.random(rows, 1);
    shard.input_gradient = make.random(rows, whole.inputs.cols);
    shard.weight_gradient = make.random(words, whole.inputs.cols);
    shard.bias_gradient = whole.bias_gradient.columns(first, words);
    shard.smoothing_weights = shares.columns(first, words);
    shard.first_word = first;
    shard.log_sums = make.random(rows, 1);
    backend.begin_generator_loss(shard);
    std::ranges::transform(sums, to_host(backend, shard.log_sums), sums.begin(),
                           [](double sum, float log_sum) { return sum + std::exp(log_sum); });
  }
  std::vector<float> log_sums;
  for (const double sum : sums) log_sums.push_back(static_cast<float>(std::log(sum)));
  for (const GeneratorLoss& shard : shards) {
    backend.begin_generator_loss(shard);
    backend.upload(log_sums.data(), shard.log_sums);
    backend.end_generator_loss(shard);
    const Write write = shard.first_word == 0 ? Write::overwrite : Write::add;
    backend.copy(shard.log_probs, whole.log_probs, write);
    backend.copy(shard.input_gradient, whole.input_gradient, write);
    backend.copy(shard.weight_gradient, whole.weight_gradient.row_range(shard.first_word, shard.bias.cols),
                 Write::overwrite);
  }
}

TEST_P(Generator, ShardsAddUpToTheWhole) {
  const auto backend = GetParam().make();
  Arguments make(*backend);
  for (const bool sparse : {false, backend->traits().sparse_gradient}) {
    GeneratorLoss loss = with_gradients(make, random_loss(make, {17, 9, 701}, 1), Write::overwrite);
    loss = loss.row_range(0, std::min(17, backend->generator_rows(*loss.weight)));
    loss.label_smoothing = 0.2;
    if (sparse) loss.sparse_keys = make.random_indices(loss.inputs.rows, 0, 1'000'000);
    const auto take_results = [&] {
      const LossTotals totals = backend->take_loss();
      std::vector<std::vector<float>> results{
          {static_cast<float>(totals.negative_log_likelihood), static_cast<float>(totals.objective)}};
      for (const Matrix matrix : {loss.log_probs, loss.input_gradient, loss.weight_gradient, loss.bias_gradient}) {
        results.push_back(to_host(*backend, matrix));
        backend->zero(matrix);
      }
      return results;
    };
    backend->generator_loss(loss);
    const auto whole = take_results();
    run_in_shards(*backend, make, loss, {0, 3, 600, 701});
    const auto shards = take_results();
    for (std::size_t i = 0; i < whole.size(); ++i)
      EXPECT_TRUE(all_close(shards[i], whole[i], GetParam().tolerance())) << i << (sparse ? ", sparse" : "");
  }
}

double distance(const std::vector<float>& actual, const std::vector<float>& expected, double scale) {
  double squares = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) squares += std::pow(actual[i] * scale - expected[i], 2);
  return std::sqrt(squares);
}

// With one row the bias's gradient is that of the logits. The error of a mean of n unbiased draws falls as 1 / sqrt(n).
TEST_P(Generator, TheMeanOfSparseGradientsTendsToTheDenseOne) {
  const auto backend = GetParam().make();
  if (!backend->traits().sparse_gradient) GTEST_SKIP() << "this back end has only the dense gradient";
  Arguments make(*backend);
  GeneratorLoss loss = with_gradients(make, random_loss(make, {1, 6, 1500}, 1), Write::overwrite);
  const auto gradient = [&] { return to_host(*backend, loss.bias_gradient); };
  backend->generator_loss(loss);
  const std::vector<float> dense = gradient();
  const double dense_loss = backend->take_loss().objective;

  loss.sparse_keys = make.indices({0});
  backend->generator_loss(loss);
  EXPECT_EQ(backend->take_loss().objective, dense_loss);
  EXPECT_NEAR(1500 - static_cast<double>(std::ranges::count(gradient(), 0.0F)), kSparseEntries, 25);
  const double error_of_one = distance(gradient(), dense, 1);

  constexpr int kDraws = 900;
  loss.write = Write::add;
  for (std::int32_t key = 1; key < kDraws; ++key) {
    backend->upload(&key, loss.sparse_keys);
    backend->generator_loss(loss);
  }
  EXPECT_LT(distance(gradient(), dense, 1.0 / kDraws), 1.5 * error_of_one / std::sqrt(kDraws));
}

TEST_P(Generator, ANaNReachesTheLoss) {
  const auto backend = GetParam().make();
  Arguments make(*backend);
  GeneratorLoss loss = random_loss(make, {2, 8, 300}, 1);
  loss.targets = make.indices({5, 6});
  backend->upload(std::vector<float>{NAN}.data(), loss.weight->values().row_range(200, 1).columns(3, 1));
  backend->generator_loss(loss);
  EXPECT_TRUE(std::isnan(backend->take_loss().negative_log_likelihood));
}

TEST_P(Generator, TopKForRanksAloneKeepsTheWordsAndTheirDifferences) {
  const auto backend = GetParam().make();
  const auto top_k = [&](bool ranks_only) {
    Arguments make(*backend);
    const Matrix logits = make.random(1, 300, 8);
    const TopK search{logits, make.random(1, 300), 4, make.random(1, 9), make.random_indices(9, 0, 0), ranks_only};
    backend->log_softmax_top_k(search);
    std::vector<float> scores = to_host(*backend, search.log_probs);
    for (const float first = scores[0]; float& score : scores) score -= first;
    return std::pair(to_host(*backend, search.words), scores);
  };
  EXPECT_EQ(top_k(true).first, top_k(false).first);
  EXPECT_TRUE(all_close(top_k(true).second, top_k(false).second, BackendCase::kFp32Tolerance));
}

TEST_P(Generator, TopKScoresForcedWordsAsItScoresTheRankedOnes) {
  const auto backend = GetParam().make();
  constexpr int kWords = 70;
  const std::vector<std::int32_t> forced{69, 0, 7, 7, 33, 1};
  for (const bool ranks_only : {false, true}) {
    Arguments make(*backend);
    const TopK search{make.random(2, kWords, 8),
                      make.random(1, kWords),
                      4,
                      make.random(2, kWords),
                      make.random_indices(2 * kWords, 0, 0),
                      ranks_only,
                      make.indices(forced),
                      make.random(2, 3)};
    backend->log_softmax_top_k(search);
    const std::vector<std::int32_t> words = to_host(*backend, search.words);
    const std::vector<float> ranked = to_host(*backend, search.log_probs);
    std::vector<float> expected;
    for (int k = 0; k < 6; ++k)
      expected.push_back(
          ranked.at(std::find(words.begin() + (k < 3 ? 0 : kWords), words.end(), forced[k]) - words.begin()));
    EXPECT_EQ(to_host(*backend, search.forced_log_probs), expected);
  }
}

TEST_P(Generator, TopK) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    // With so few bits to each logit, the large vocabulary has ties, which the lower id must win.
    for (const auto& [words, best] : {std::pair(4, 0), {5, 1}, {23, 19}, {70, 1}, {5003, 12}}) {
      const Matrix logits = make.random(9, words, 8);
      const Matrix bias = make.random(1, words);
      if (words > 1000) backend.zero(bias);
      backend.log_softmax_top_k({logits, bias, 4, make.random(9, 4 + best), make.random_indices(9 * (4 + best), 0, 0)});
      backend.zero(logits);
    }
    // The likeliest words are often neighbours, and so fall to one of a GPU's threads.
    std::vector<float> falling(700);
    for (std::size_t word = 0; word < falling.size(); ++word) falling[word] = -0.125F * static_cast<float>(word % 256);
    const Matrix logits = make.random(1, 700, 0);
    const Matrix bias = make.random(1, 700);
    backend.upload(falling.data(), bias);
    backend.log_softmax_top_k({logits, bias, 4, make.random(1, 44), make.random_indices(44, 0, 0)});
    backend.zero(logits);
  });
}

}  // namespace
}  // namespace nmt::test
