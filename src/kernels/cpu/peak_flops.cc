#include "kernels/cpu/peak_flops.h"

#include <algorithm>
#include <numeric>

#include "kernels/cpu/processor.h"
#include "kernels/cpu/simd/int8_gemm.h"
#include "kernels/cpu/simd/peak.h"
#include "kernels/peak_trials.h"

namespace nmt::kernels::cpu {
namespace {

constexpr int kSide = 256;

// AMX has no vector instruction to loop over, so a GEMM that stays in cache stands in.
double run_cached_gemm(Worker& worker, TileFormat format) {
  const auto zeros = [](Scratch& memory, std::size_t bytes) {
    if (memory.bytes() < bytes) std::fill_n(memory.reserve(bytes), bytes, std::byte{});
    return memory.data();
  };
  worker.kernel.gemm(zeros(worker.left, format.left_bytes(kSide, kSide)),
                     zeros(worker.right, format.right_bytes(kSide, kSide)), kSide, worker.output_tile(kSide, kSide),
                     Write::overwrite);
  return 2.0 * kSide * kSide * kSide;
}

}  // namespace

double measure_peak_flops(Workers& workers) {
  const int threads = workers.team.size();
  constexpr int kRepeats = 20;  // This many repeats hide the start of the threads.
  const TileFormat format = workers.format;
  const bool bf16 = format.type == TileFormat::Type::bf16;
  const bool amx = (bf16 || format.quantized()) && format.library == GemmLibrary::onednn && has_amx();
  const bool int8_dot = has_int8_dot();
  const auto run_loop = [&] { return format.quantized() ? run_int8_loop(int8_dot) : run_fma_loop(bf16); };
  std::vector<double> flops(threads);
  return best_rate_of_trials([&] {
    workers.team.run([&](int thread) {
      Worker& worker = workers.each[thread];
      double total = 0;
      for (int i = 0; i < kRepeats; ++i) total += amx ? run_cached_gemm(worker, format) : run_loop();
      flops[thread] = total;
    });
    return std::accumulate(flops.begin(), flops.end(), 0.0);
  });
}

}  // namespace nmt::kernels::cpu
