// What the modules' back ends promise beyond conformance. NMT_TEST_OPENCL turns these on for OpenCL, and otherwise
// NMT_TEST_GPU for CUDA, on a real or an emulated device.

#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "kernels/conformance.h"
#include "kernels/cpu/cpu_backend.h"
#include "support/backends.h"
#include "support/tiny_model.h"

namespace nmt::test {
namespace {

class Gpu : public testing::Test {
 protected:
  void SetUp() override {
    if (!is_opencl() && std::getenv("NMT_TEST_GPU") == nullptr) GTEST_SKIP() << "NMT_TEST_GPU is not set";
    backend = open_device(api(), {.precision = kernels::Precision::fp32});
  }

  static bool is_opencl() { return std::getenv("NMT_TEST_OPENCL") != nullptr; }
  static kernels::Api api() { return is_opencl() ? kernels::Api::opencl : kernels::Api::cuda; }

  std::unique_ptr<kernels::Backend> backend;
};

TEST_F(Gpu, TimeGoesToTheScopeThatQueuedTheWorkNotToTheOneThatWaits) {
  kernels::Workspace memory(*backend);
  const Matrix square = memory.matrix(at_full_size() ? 4096 : 512, at_full_size() ? 4096 : 512);
  const Matrix result = memory.matrix(square.rows, square.cols);
  const kernels::Weight weight(square);
  const auto work = [&](int gemms) {
    for (int i = 0; i < gemms; ++i)
      backend->gemm(square, weight, kernels::Orientation::plain, result, Write::overwrite);
  };
  const auto first_value = [&] { return to_host(*backend, result.top(1).columns(0, 1))[0]; };
  backend->zero(square);
  work(1);  // The first GEMM and the first download both load code.
  first_value();
  profiler::Profiler profiler;
  backend->set_profiler(&profiler);
  {
    const profiler::Scope root(&profiler, "root");
    {
      const profiler::Scope scope(&profiler, "queues");
      work(8);
    }
    const profiler::Scope scope(&profiler, "waits");
    EXPECT_EQ(first_value(), 0);
  }
  const profiler::Node tree = profiler.tree();
  backend->set_profiler(nullptr);
  EXPECT_GT(tree.find("root.queues")->seconds, tree.find("root.waits")->seconds);
  EXPECT_GE(tree.find("root")->seconds, tree.find("root.queues")->seconds + tree.find("root.waits")->seconds);
}

TEST_F(Gpu, ASlowHostIsReportedAsLaunchBound) {
  kernels::Workspace memory(*backend);
  const Matrix one = memory.matrix(1, 1);
  profiler::Profiler profiler;
  backend->set_profiler(&profiler);
  {
    const profiler::Scope root(&profiler, "root");
    for (int i = 0; i < 5; ++i) {
      backend->zero(one);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
  (void)profiler.tree();
  const std::vector<std::string> lines = backend->take_overheads();
  backend->set_profiler(nullptr);
  ASSERT_THAT(lines, testing::ElementsAre(testing::HasSubstr(",host_queueing:"), testing::HasSubstr("launch-bound")));
  EXPECT_GE(std::stod(lines[0].substr(lines[0].find("host_queueing:") + 14)), 0.05);
}

TEST_F(Gpu, MoreScopesThanTheClockHasEventsAreAllTimed) {
  kernels::Workspace memory(*backend);
  const Matrix one = memory.matrix(1, 1);
  profiler::Profiler profiler;
  backend->set_profiler(&profiler);
  for (const char* name : {"first", "second"}) {
    const profiler::Scope root(&profiler, name);
    for (int i = 0; i < 5000; ++i) {
      const profiler::Scope scope(&profiler, "inner");
      backend->zero(one);
    }
  }
  const profiler::Node tree = profiler.tree();
  backend->set_profiler(nullptr);
  for (const profiler::Node& root : tree.children) {
    EXPECT_GT(root.children.at(0).seconds, 0);
    EXPECT_GE(root.seconds, root.children.at(0).seconds);
  }
}

TEST_F(Gpu, UploadsThatLapThePinnedRingArriveIntact) {
  constexpr int kSize = 1'500'001;
  kernels::Workspace memory(*backend);
  std::vector<Indices> uploaded;
  std::vector<std::int32_t> values(kSize);
  for (int round = 0; round < 5; ++round) {
    std::iota(values.begin(), values.end(), round);
    uploaded.push_back(memory.indices(kSize).upload(values));
  }
  for (int round = 0; round < 5; ++round) {
    std::iota(values.begin(), values.end(), round);
    EXPECT_TRUE(to_host(*backend, uploaded[round]) == values) << "upload " << round;
  }
}

// On an OpenCL device, these sizes take CLBlast's kernels for whole tiles, and more scratch memory than a small buffer
// has.
TEST_F(Gpu, LargeGemmsAgreeWithTheCpuInEachOrientation) {
  if (!is_opencl()) GTEST_SKIP() << "AgainstTheCpu has cuBLAS's large GEMMs";
  const auto products = [](kernels::Backend& device) {
    constexpr int kRows = 901;
    constexpr int kDepth = 1030;
    constexpr int kCols = 1795;
    Arguments make(device);
    const Matrix input = make.random(kRows, kDepth);
    const Matrix output = make.random(kRows, kCols);
    const Matrix gradient = make.random(kCols, kDepth);
    const kernels::Weight& weight = make.random_weight(kCols, kDepth, 0.03F);
    device.gemm(input, weight, kernels::Orientation::transposed, output, Write::overwrite);
    device.weight_gradient(output, input, gradient, Write::add);
    device.gemm(output, weight, kernels::Orientation::plain, input, Write::overwrite);
    return std::array{to_host(device, output), to_host(device, gradient), to_host(device, input)};
  };
  const auto actual = products(*backend);
  const auto expected = products(*kernels::make_cpu_backend({.threads = 1, .precision = kernels::Precision::fp32}));
  for (std::size_t i = 0; i < actual.size(); ++i)
    EXPECT_TRUE(all_close(actual.at(i), expected.at(i), BackendCase::kFp32Tolerance)) << "in product " << i;
}

TEST_F(Gpu, ModelsOnTwoDevicesTakeTurnsFromAnyThread) {
  const auto devices = static_cast<int>(kernels::load_module(api()).list_devices().size());
  const auto other = open_device(api(), {.device = devices - 1, .precision = kernels::Precision::fp32});
  const auto first = tiny_model(*backend);
  const auto last = tiny_model(*other);
  std::vector<double> losses;
  const auto score = [&](Model* model) {
    network_for(*model, tiny_batch()).score(tiny_batch());
    losses.push_back(model->backend().take_loss().objective);
  };
  for (Model* model : {first.get(), last.get()}) {
    score(model);
    std::thread(score, model).join();
  }
  EXPECT_GT(losses[0], 0);
  EXPECT_THAT(losses, testing::Each(testing::DoubleNear(losses[0], 1e-4)));
}

#ifdef NMT_HAS_NCCL
TEST_F(Gpu, NcclStartsReducesAndShutsDownWithOneRank) {
  if (is_opencl()) GTEST_SKIP() << "NCCL is for CUDA";
  kernels::Workspace memory(*backend);
  const Matrix gradient = memory.matrix(3, 5);
  std::vector<float> values(gradient.size());
  std::iota(values.begin(), values.end(), 1.0F);
  backend->upload(values.data(), gradient);
  const auto all_reduce = backend->open_all_reduce({0, 1, 60, [](const std::string& message) { return message; }});
  for (int round = 0; round < 2; ++round) {
    all_reduce->start({gradient});
    all_reduce->finish();
    backend->copy(gradient, gradient, Write::add);
  }
  for (float& value : values) value *= 4;
  EXPECT_EQ(to_host(*backend, gradient), values);
}
#endif

TEST_F(Gpu, GraphsReplayAndAreDroppedWithTheirMemory) {
  if (is_opencl()) GTEST_SKIP() << "graphs are for CUDA";
  const auto model = tiny_model(*backend);
  std::vector<double> losses;
  for (int networks = 0; networks < 2; ++networks) {
    Network network = network_for(*model, tiny_batch());
    for (int repeat = 0; repeat < 3; ++repeat) {
      network.score(tiny_batch());
      losses.push_back(backend->take_loss().objective);
    }
    // Each of the encoder's two layers takes 4 + 1 steps, and the decoder 4 + 2 + 1. The spans run once as they are,
    // and then twice from their graphs.
    EXPECT_THAT(backend->take_overheads().at(0),
                testing::HasSubstr("graphs_built:7,decoder_steps:21,replayed_steps:14"));
  }
  EXPECT_THAT(losses, testing::Each(testing::DoubleNear(losses[0], 1e-4)));
}

}  // namespace
}  // namespace nmt::test
