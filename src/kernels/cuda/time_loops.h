#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <tuple>

#include "kernels/backend.h"
#include "kernels/cuda/gpu.h"

namespace nmt::kernels::cuda {

// Runs time loops, from CUDA graphs where it can: a step's kernels take less time to run than to launch one by one.
//
// A graph fits one shape, so batches are padded to a multiple of 64 sentences, and a loop is cut into spans that each
// have their own graph. The spans follow the binary digits of the loop's length: 23 steps are [0, 16), [16, 20),
// [20, 22) and [22, 23). So no step is padding, a loop takes a few launches, and loops of up to N steps share N graphs.
class TimeLoops {
 public:
  struct Totals {
    int graphs = 0;
    double capture_seconds = 0;
    std::int64_t steps = 0;  // Both counts are of the decoder's time steps.
    std::int64_t replayed_steps = 0;
  };

  TimeLoops(Gpu& gpu, bool use_graphs) : gpu_(gpu), use_graphs_(use_graphs) {}

  void run(const SequencePlan& plan, const std::function<void(int)>& body);

  Totals take_totals() { return std::exchange(totals_, {}); }

 private:
  using Graph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;
  using Key = std::tuple<const void*, int, bool, int, int, int>;  // owner, variant, backward, width, first and end step

  void run_span(const SequencePlan& plan, int first, int end, const std::function<void(int)>& body);
  void drop_stale_graphs();
  Graph record(const std::function<void()>& work);

  Gpu& gpu_;
  bool use_graphs_;
  std::map<Key, Graph> graphs_;
  std::int64_t memory_generation_ = 0;
  Totals totals_;
};

}  // namespace nmt::kernels::cuda
