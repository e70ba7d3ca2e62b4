// The GPU against the CPU at the demo's size. cuBLAS chooses its kernels by shape, and ours fill the device only there,
// so the conformance suite's small cases leave most of what training runs untried.

#include <cmath>
#include <iostream>
#include <random>

#include "kernels/cpu/cpu_backend.h"
#include "nmt/device/thread_count.h"
#include "support/backends.h"
#include "support/tiny_model.h"

namespace nmt::test {
namespace {

struct NetworkSize {
  int units;
  int source_words;
  int target_words;
  int sentences;
  int source_steps;
  int target_steps;
};

NetworkSize network_size() {
  return at_full_size() ? NetworkSize{500, 24999, 35820, 60, 23, 29} : NetworkSize{20, 41, 53, 5, 3, 6};
}

// Ragged sentences of words that follow Zipf's law. Every draw has the same layout, and so meets the same graphs.
class RandomBatch {
 public:
  RandomBatch(const NetworkSize& size, unsigned seed) : engine_(seed) {
    for (int i = 0; i < size.sentences; ++i) {
      const auto& source = sentences_.emplace_back(draw(size.source_words, size.source_steps, i == 0));
      const auto& target = sentences_.emplace_back(draw(size.target_words, size.target_steps - 1, i == 0));
      batch_.push_back({source, target, i + 1});
    }
  }

  [[nodiscard]] const Batch& batch() const { return batch_; }

 private:
  std::vector<WordId> draw(int words, int longest, bool is_longest) {
    std::vector<WordId> sentence(is_longest ? longest : std::uniform_int_distribution(1, longest)(engine_));
    std::uniform_real_distribution<double> exponent(0, std::log(words - kSpecialCount));
    for (WordId& word : sentence) word = kSpecialCount + static_cast<int>(std::exp(exponent(engine_)));
    return sentence;
  }

  std::mt19937 engine_;
  std::deque<std::vector<WordId>> sentences_;
  Batch batch_;
};

struct PassResult {
  double loss = 0;
  std::vector<std::pair<std::string, std::vector<float>>> gradients;
};

// A GPU launches the first batch's kernels one by one and captures them. It runs the second from the new graphs, and
// replays those for the third.
constexpr std::array kPaths{"eager", "captured", "replayed"};

std::vector<PassResult> train_three_batches(kernels::Backend& backend) {
  const NetworkSize size = network_size();
  Model model(backend, {.rnn_size = size.units, .word_vec_size = size.units},
              {numbered_words(size.source_words), numbered_words(size.target_words)});
  model.initialize(0.1, 1);
  model.allocate_gradients(size.sentences * size.target_steps);
  std::deque<RandomBatch> batches;
  Capacity capacity;
  for (unsigned seed = 0; seed < kPaths.size(); ++seed)
    capacity.include(backend, batches.emplace_back(size, seed).batch());
  Network network(model, capacity, kernels::Purpose::training);

  std::vector<PassResult> results;
  for (const RandomBatch& random : batches) {
    network.train(random.batch(), {0.3, 1, std::ssize(results)}, 0.1, Write::overwrite);
    PassResult& result = results.emplace_back(PassResult{backend.take_loss().objective});
    for (const Parameter& parameter : model.parameters().all) {
      result.gradients.emplace_back(parameter.name, dense_gradient(backend, parameter));
    }
  }
  return results;
}

double relative_l2_error(const std::vector<float>& actual, const std::vector<float>& expected) {
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(actual.at(i) - expected[i], 2);
    norm += std::pow(expected[i], 2);
  }
  return std::sqrt(error / norm);
}

std::vector<BackendCase> module_cases() {
  std::vector<BackendCase> cases = backend_cases();
  std::erase_if(
      cases, [](const BackendCase& backend) { return !backend.name.starts_with("cuda") && backend.name != "opencl"; });
  return cases;
}

using AgainstTheCpu = OnEveryBackend;
INSTANTIATE_TEST_SUITE_P(Gpu, AgainstTheCpu, testing::ValuesIn(module_cases()), testing::PrintToStringParamName());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(AgainstTheCpu);

TEST_P(AgainstTheCpu, TheLossAndEveryGradientOnEachPath) {
  static const std::vector<PassResult> expected = train_three_batches(*kernels::make_cpu_backend(
      {.threads = choose_thread_count(0, Machine::current()).threads, .precision = kernels::Precision::fp32}));
  const std::vector<PassResult> actual = train_three_batches(*GetParam().make());
  const double tolerance = GetParam().tolerance();
  for (std::size_t path = 0; path < kPaths.size(); ++path) {
    SCOPED_TRACE(kPaths.at(path));
    // A loss is a sum over many tokens, in which the roundings of bf16 mostly cancel.
    const double loss_error = std::abs(actual[path].loss / expected[path].loss - 1);
    EXPECT_LE(loss_error, std::max(tolerance / 20, BackendCase::kFp32Tolerance));
    double worst = 0;
    for (std::size_t i = 0; i < expected[path].gradients.size(); ++i) {
      const auto& [name, wanted] = expected[path].gradients[i];
      const std::vector<float>& found = actual[path].gradients[i].second;
      const double error = relative_l2_error(found, wanted);
      EXPECT_LE(error, tolerance) << name;
      EXPECT_TRUE(all_close(found, wanted, 3 * tolerance)) << name;
      worst = std::max(worst, error);
    }
    std::cout << "errors: " << GetParam().name << ", " << kPaths.at(path) << ": loss " << loss_error
              << ", worst gradient " << worst << '\n';
  }
}

}  // namespace
}  // namespace nmt::test
