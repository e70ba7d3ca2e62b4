#include "kernels/device_limits.h"

#include <algorithm>

#include "kernels/peak_trials.h"
#include "kernels/workspace.h"

namespace nmt::kernels {
namespace {

// Returns how often the kernel runs in a second. It queues enough calls to hide the wait for the device after them.
double calls_per_second(Backend& backend, const std::function<void()>& kernel) {
  constexpr double kShortestSeconds = 0.002;
  constexpr int kMostCalls = 4096;
  int calls = 1;
  const auto run = [&] {
    for (int i = 0; i < calls; ++i) kernel();
    (void)backend.update_counters();  // This waits for the device.
    return calls;
  };
  run();  // The first call may load code.
  for (; calls < kMostCalls; calls *= 4) {
    const profiler::Stopwatch watch;
    run();
    if (watch.seconds() >= kShortestSeconds) break;
  }
  return best_rate_of_trials(run);
}

}  // namespace

double measure_bandwidth(Backend& backend, double working_set_bytes) {
  constexpr int kColumns = 4096;
  constexpr double kFewestBytes = 1e6;
  constexpr double kMostBytes = 512e6;  // This is past any cache.
  const auto rows =
      static_cast<int>(std::clamp(working_set_bytes, kFewestBytes, kMostBytes) / (2 * kColumns * sizeof(float)));
  Workspace memory(backend);
  const Matrix source = memory.matrix(rows, kColumns);
  const Matrix output = memory.matrix(rows, kColumns);
  backend.zero(source);
  backend.zero(output);
  // This kernel reads its output before it writes it, so the cache fetches no line that the count leaves out.
  const double bytes = 3.0 * static_cast<double>(output.size()) * output.element_bytes;
  return bytes * calls_per_second(backend, [&] { backend.lerp(source, 0.5, output); });
}

double measure_step_seconds(Backend& backend) {
  return 1 / calls_per_second(backend, [&] { backend.run_empty_kernel(); });
}

}  // namespace nmt::kernels
