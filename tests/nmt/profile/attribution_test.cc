// Whether time and work land in the right nodes of a training step's tree.
#include <gmock/gmock.h>

#include <thread>

#include "kernels/device_limits.h"
#include "nmt/advice/timed_strata.h"
#include "nmt/profile/latencies.h"
#include "support/backends.h"
#include "support/tiny_model.h"

namespace nmt::test {
namespace {

using profiler::Node;
constexpr double kDelay = 0.04;

// Sleeps in the n-th call of one kernel, and counts the FLOPs of its GEMMs.
class SlowBackend : public kernels::ReferenceBackend<float> {
 public:
  SlowBackend(std::string kernel, int call) : kernel_(std::move(kernel)), call_(call) {}

  double operations = 0;

  void gemm(Matrix input, const kernels::Weight& weight, kernels::Orientation way, Matrix output,
            Write write) override {
    const bool is_generator = weight.values().rows == 11;
    pass(std::string(is_generator ? "generator " : "") + (way == kernels::Orientation::plain ? "backward" : "forward"));
    operations += 2.0 * input.rows * static_cast<double>(weight.values().size());
    ReferenceBackend::gemm(input, weight, way, output, write);
  }
  void weight_gradient(Matrix left, Matrix right, Matrix output, Write write) override {
    pass("outer");
    operations += 2.0 * left.rows * static_cast<double>(output.size());
    ReferenceBackend::weight_gradient(left, right, output, write);
  }
  void zero(Matrix matrix) override {
    if (matrix.cols == 1) pass("log_probs");
    ReferenceBackend::zero(matrix);
  }
  void sum_rows(Matrix source, Matrix output, Write write) override {
    pass("sum_rows");
    ReferenceBackend::sum_rows(source, output, write);
  }
  void scatter_add(Matrix source, kernels::RowGroups groups, Matrix output) override {
    pass("groups");
    ReferenceBackend::scatter_add(source, groups, output);
  }
  void gather_rows(Matrix source, Indices rows, Matrix output, Write write) override {
    pass(output.cols == 7 ? "target vectors" : "gather");
    ReferenceBackend::gather_rows(source, rows, output, write);
  }
  void lstm_forward(const kernels::LstmForward& cell) override {
    pass("cell");
    ReferenceBackend::lstm_forward(cell);
  }
  void lstm_backward(const kernels::LstmBackward& cell) override {
    pass("cell backward");
    ReferenceBackend::lstm_backward(cell);
  }
  void attention_forward(const kernels::AttentionForward& attention) override {
    pass("attention");
    ReferenceBackend::attention_forward(attention);
  }
  void attention_backward(const kernels::AttentionBackward& attention) override {
    pass("attention backward");
    ReferenceBackend::attention_backward(attention);
  }
  void attention_backward_memory(const kernels::AttentionMemoryBackward& spread) override {
    pass("spread");
    ReferenceBackend::attention_backward_memory(spread);
  }

 private:
  void pass(const std::string& kernel) {
    if (kernel == kernel_ && --call_ == 0) std::this_thread::sleep_for(std::chrono::duration<double>(kDelay));
  }

  std::string kernel_;
  int call_;
};

// With a mask on each token's vector, every back end multiplies every token.
Node profile_of_a_batch(kernels::Backend& backend, bool masks_tokens = false) {
  profiler::Profiler profiler;
  ModelOptions options = tiny_options();
  options.dropout_input = masks_tokens;
  const auto model = tiny_model(backend, options);
  Capacity capacity;
  capacity.include(backend, tiny_batch());
  Network network(*model, capacity, kernels::Purpose::training, &profiler);
  backend.set_profiler(&profiler);
  network.train(tiny_batch(), {.rate = masks_tokens ? 0.1 : 0}, 0, Write::overwrite);
  Node tree = profiler.tree();
  backend.set_profiler(nullptr);
  return tree;
}

// The deepest node that holds the delay, if only it and its parents do.
std::string delayed_node(const std::string& kernel, int call) {
  SlowBackend backend(kernel, call);
  std::string deepest;
  for_each_node(profile_of_a_batch(backend), [&](const Node& node, const std::string& path, int depth) {
    if (node.seconds < kDelay / 2) return;
    const bool continues = deepest.empty() ? depth == 0 : path == deepest + '.' + node.name;
    deepest = continues && node.seconds >= kDelay ? path : "wrong at " + path;
  });
  return deepest;
}

TEST(Attribution, ADelayAppearsInItsNodeAndItsParentsOnly) {
  // Two layers run 5 source steps, and 7 target steps.
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"gather", 1, "encoder.fwd.embedding"},
      {"gather", 2, "encoder.fwd.rows"},
      {"forward", 1, "encoder.fwd.input"},
      {"cell", 1, "encoder.fwd.recurrence"},
      {"backward", 1, "decoder.fwd.attention"},
      {"target vectors", 1, "decoder.fwd.embedding"},
      {"forward", 12, "decoder.fwd.input"},
      {"cell", 11, "decoder.fwd.recurrence.cells"},
      {"attention", 1, "decoder.fwd.recurrence.attention"},
      {"generator forward", 1, "decoder.bwd.generator.fwd"},
      {"log_probs", 1, "decoder.bwd.criterion.fwd"},
      {"sum_rows", 1, "decoder.bwd.criterion.bwd"},
      {"generator backward", 1, "decoder.bwd.generator.bwd"},
      {"attention backward", 1, "decoder.bwd.recurrence.attention"},
      {"cell backward", 1, "decoder.bwd.recurrence.cells"},
      {"spread", 1, "decoder.bwd.attention"},
      {"sum_rows", 2, "decoder.bwd.weights"},
      {"groups", 1, "decoder.bwd.weights"},
      {"groups", 2, "decoder.bwd.embedding"},
      {"cell backward", 15, "encoder.bwd.recurrence"},
      {"sum_rows", 4, "encoder.bwd.weights"},
      {"groups", 3, "encoder.bwd.weights"},
      {"groups", 4, "encoder.bwd.embedding"}};
  for (const auto& [kernel, call, path] : cases) {
    // A stall of the machine looks like a second delay, but does not come three times running.
    std::string found;
    for (int attempt = 0; attempt < 3 && found != path; ++attempt) found = delayed_node(kernel, call);
    EXPECT_EQ(found, path);
  }
}

double operations_of(const Node& tree) {
  return tree.find("encoder")->work.operations + tree.find("decoder")->work.operations;
}

TEST(Attribution, FlopsAreThoseOfTheGemmsThatRan) {
  SlowBackend backend("", 0);
  const double counted = operations_of(profile_of_a_batch(backend));
  double attention = 0;
  for (const Example& example : tiny_batch()) {
    attention += 3 * 4.0 * 6 * static_cast<double>(example.source.size() * (example.target.size() + 1));
  }
  // The weight gradient of each of the encoder's 2 layers also passes over the zero states of the 5 sentences' first
  // step. That is no useful work, so the profile leaves it out.
  const double on_zero_states = 2 * (2.0 * 5 * 24 * 6);
  EXPECT_EQ(counted, backend.operations + attention - on_zero_states);
}

TEST(Attribution, BytesAndStepsAreThoseOfTheKernels) {
  kernels::ReferenceBackend<float> backend;
  const Node tree = profile_of_a_batch(backend);
  TokenCounts tokens;
  tokens.add(tiny_batch());
  // Each of the 2 layers has 5 cells, and 4 GEMMs that read its 24 x 6 weights. The first also copies its words' gates.
  const profiler::Work recurrence = tree.find("encoder.fwd.recurrence")->work;
  EXPECT_EQ(recurrence.steps, 2 * (5 + 4) + 5);
  EXPECT_EQ(recurrence.weight_bytes, 2 * 4 * 24 * 6 * 4);
  // Each of the 7 steps has a GEMM and a cell for each layer, and a GEMM and a kernel for attention.
  EXPECT_EQ(tree.find("decoder.bwd.recurrence")->work.steps, 7 * 6);
  EXPECT_EQ(tree.find("decoder.bwd.generator.fwd")->work.bytes, 4 * (11 * 6 + tokens.target * (11 + 6)));
  for_each_node(tree, [](const Node& node, const std::string& path, int /*depth*/) {
    if (path == "indexing") return;
    EXPECT_GT(node.work.bytes, node.work.weight_bytes) << path;
    EXPECT_GT(node.work.steps, 0) << path;
  });
}

NMT_CONFORMANCE_SUITE(Profiles);

TEST_P(Profiles, TheTimeLoopsCountTheSameWorkOnEveryDevice) {
  kernels::ReferenceBackend<float> reference;
  const auto backend = GetParam().make();
  const profiler::Work expected = profile_of_a_batch(reference, true).find("decoder.fwd.recurrence")->work;
  const profiler::Work work = profile_of_a_batch(*backend, true).find("decoder.fwd.recurrence")->work;
  EXPECT_EQ(work.steps, expected.steps);
  EXPECT_EQ(work.bytes - work.weight_bytes, expected.bytes - expected.weight_bytes);
  EXPECT_EQ(work.weight_bytes * 4, expected.weight_bytes * backend->traits().weight_bytes);
}

TEST_P(Profiles, PaddingIsNeverCounted) {
  kernels::ReferenceBackend<float> packed;
  EXPECT_EQ(operations_of(profile_of_a_batch(*GetParam().make(), true)),
            operations_of(profile_of_a_batch(packed, true)));
}

TEST_P(Profiles, TheDeviceHasAPeakAndNamesItsLibraries) {
  const auto backend = GetParam().make();
  EXPECT_GT(backend->measure_peak(), 0);
  EXPECT_GT(kernels::measure_bandwidth(*backend, 0), 0);
  EXPECT_GT(kernels::measure_step_seconds(*backend), 0);
  EXPECT_FALSE(backend->facts().libraries.empty());
}

TEST(Projection, ScalesEachSideByItsTokensAndRangesWithTheScatter) {
  const auto project = [](double noise) {
    std::vector<Stratum> strata;
    std::vector<Node> timed;
    for (const std::int64_t size : {1, 2, 3}) {
      strata.push_back({0, {size, size}, 10, {20 * size, 30 * size}});
      const auto seconds = static_cast<double>(size);
      timed.push_back({"train",
                       2 * seconds + 1 + (size == 2 ? noise : 0),
                       1,
                       {{"encoder", seconds}, {"decoder", seconds}, {"optimizer", 1}}});
      timed.back().work.operations = seconds;
    }
    return extrapolate(strata, timed);
  };
  const EpochProfile exact = project(0);
  EXPECT_EQ(exact.main().find("encoder")->seconds, 120);
  EXPECT_EQ(exact.main().find("decoder")->seconds, 180);
  EXPECT_EQ(exact.main().seconds, 330);
  EXPECT_LT(exact.projection_error, 1e-9);
  EXPECT_GT(project(1).projection_error, 0.05);
}

TEST(Latencies, GivePercentiles) {
  Latencies latencies;
  for (int i = 1; i <= 100; ++i) latencies.add(i / 1e3, 2);
  EXPECT_NEAR(latencies.percentile(0.5), 0.050, 0.00025);
  EXPECT_NEAR(latencies.percentile(0.95), 0.095, 0.0005);
}

}  // namespace
}  // namespace nmt::test
