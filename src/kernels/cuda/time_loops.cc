#include "kernels/cuda/time_loops.h"

#include "kernels/cuda/shapes.h"

namespace nmt::kernels::cuda {

void TimeLoops::run(const SequencePlan& plan, const std::function<void(int)>& body) {
  std::vector<int> borders = span_borders(plan.layout->steps());
  borders.back() = plan.layout->steps();
  const int spans = static_cast<int>(borders.size()) - 1;
  for (int i = 0; i < spans; ++i) {
    const int span = plan.backward ? spans - 1 - i : i;
    run_span(plan, borders[span], borders[span + 1], body);
  }
}

void TimeLoops::run_span(const SequencePlan& plan, int first, int end, const std::function<void(int)>& body) {
  const auto launch_each = [&] {
    for (int step = first; step < end; ++step) body(plan.backward ? first + end - 1 - step : step);
  };
  if (plan.owner != nullptr) totals_.steps += end - first;
  if (plan.owner == nullptr || !use_graphs_) return launch_each();

  constexpr std::size_t kMaxGraphs = 1024;
  if (std::exchange(memory_generation_, gpu_.memory_generation()) != gpu_.memory_generation()) graphs_.clear();
  const Key key{plan.owner, plan.variant, plan.backward, plan.layout->width(), first, end};
  const auto found = graphs_.find(key);
  if (found == graphs_.end()) {
    // The first time, libraries may load code or take memory, which a capture forbids.
    if (graphs_.size() < kMaxGraphs) graphs_.emplace(key, nullptr);
    return launch_each();
  }
  if (!found->second) found->second = record(launch_each);
  check(cudaGraphLaunch(found->second.get(), gpu_.queue()), "launch a graph");
  totals_.replayed_steps += end - first;
}

TimeLoops::Graph TimeLoops::record(const std::function<void()>& work) {
  const profiler::Stopwatch watch;
  gpu_.begin_capture();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();  // the capture must still end
  }
  cudaGraph_t captured = nullptr;
  const cudaError_t status = gpu_.end_capture(&captured);
  const Owned<cudaGraph_t, cudaGraphDestroy> owner(captured);
  if (failure) std::rethrow_exception(failure);
  check(status, "capture a graph (-cuda_graphs false does without)");

  cudaGraphExec_t graph = nullptr;
  check(cudaGraphInstantiateWithFlags(&graph, captured, 0), "build a graph (-cuda_graphs false does without)");
  ++totals_.graphs;
  totals_.capture_seconds += watch.seconds();
  return Graph(graph);
}

}  // namespace nmt::kernels::cuda
