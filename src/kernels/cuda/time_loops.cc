#include "kernels/cuda/time_loops.h"

#include <algorithm>
#include <bit>

namespace nmt::kernels::cuda {

void TimeLoops::run(const SequencePlan& plan, const std::function<void(int)>& body) {
  constexpr unsigned kLongestSpan = 32;
  std::vector<int> borders{0};
  while (borders.back() < plan.layout->steps()) {
    const unsigned left = plan.layout->steps() - borders.back();
    borders.push_back(borders.back() + static_cast<int>(std::min(std::bit_floor(left), kLongestSpan)));
  }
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
  const int counted = plan.in_decoder ? end - first : 0;
  totals_.steps += counted;
  if (!use_graphs_) return launch_each();

  drop_stale_graphs();
  const Key key{plan.owner, plan.variant, plan.backward, plan.layout->width(), first, end};
  if (const auto found = graphs_.find(key); found != graphs_.end()) {
    check(cudaGraphLaunch(found->second.get(), gpu_.queue()), "launch a graph");
    totals_.replayed_steps += counted;
    return;
  }
  // The first time, libraries may load code or take memory, which a capture forbids. So the span runs as it is, and is
  // captured for the next time while the device works on it.
  constexpr std::size_t kMaxGraphs = 4096;
  launch_each();
  drop_stale_graphs();
  if (graphs_.size() < kMaxGraphs) graphs_.emplace(key, record(launch_each));
}

void TimeLoops::drop_stale_graphs() {
  if (std::exchange(memory_generation_, gpu_.memory_generation()) != gpu_.memory_generation()) graphs_.clear();
}

TimeLoops::Graph TimeLoops::record(const std::function<void()>& work) {
  const profiler::Stopwatch watch;
  gpu_.begin_capture();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();  // The capture must still end.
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
