// What the CUDA back end promises beyond conformance. NMT_TEST_GPU turns these on, for a real or an emulated device.

#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "kernels/cuda/loader.h"
#include "support/backends.h"
#include "support/tiny_model.h"

namespace nmt::test {
namespace {

class Gpu : public testing::Test {
 protected:
  void SetUp() override {
    if (std::getenv("NMT_TEST_GPU") == nullptr) GTEST_SKIP() << "NMT_TEST_GPU is not set";
    backend = kernels::make_cuda_backend({.precision = kernels::Precision::fp32});
  }

  std::unique_ptr<kernels::Backend> backend;
};

TEST_F(Gpu, TimeGoesToTheScopeThatQueuedTheWorkNotToTheOneThatWaits) {
  kernels::Workspace memory(*backend);
  const Matrix square = memory.matrix(512, 512);
  const Matrix result = memory.matrix(512, 512);
  const auto work = [&] {
    for (int i = 0; i < 8; ++i)
      backend->multiply(square, square, kernels::Orientation::plain, result, Write::overwrite);
  };
  backend->zero(square);
  profiler::Profiler profiler;
  backend->set_profiler(&profiler);
  {
    const profiler::Scope root(&profiler, "root");
    {
      const profiler::Scope scope(&profiler, "queues");
      work();
    }
    const profiler::Scope scope(&profiler, "waits");
    EXPECT_EQ(to_host(*backend, result.top(1).columns(0, 1))[0], 0);
  }
  const profiler::Node tree = profiler.tree();
  backend->set_profiler(nullptr);
  EXPECT_GT(tree.find("root.queues")->seconds, tree.find("root.waits")->seconds);
  EXPECT_GE(tree.find("root")->seconds, tree.find("root.queues")->seconds + tree.find("root.waits")->seconds);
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

TEST_F(Gpu, ModelsOnTwoDevicesTakeTurnsFromAnyThread) {
  const auto other =
      kernels::make_cuda_backend({.device = kernels::count_cuda_devices() - 1, .precision = kernels::Precision::fp32});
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

TEST_F(Gpu, GraphsReplayAndAreDroppedWithTheirMemory) {
  const auto model = tiny_model(*backend);
  std::vector<double> losses;
  for (int networks = 0; networks < 2; ++networks) {
    Network network = network_for(*model, tiny_batch());
    for (int repeat = 0; repeat < 3; ++repeat) {
      network.score(tiny_batch());
      losses.push_back(backend->take_loss().objective);
    }
    // Two spans of four steps, which run once as they are and then twice from their graphs.
    EXPECT_THAT(backend->take_overheads(), testing::HasSubstr("graphs_built:2,decoder_steps:24,replayed_steps:16"));
  }
  EXPECT_THAT(losses, testing::Each(testing::DoubleNear(losses[0], 1e-4)));
}

}  // namespace
}  // namespace nmt::test
