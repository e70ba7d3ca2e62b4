#include "kernels/cpu/peak_rate.h"

#include <algorithm>
#include <numeric>

#include "kernels/best_rate.h"
#include "kernels/cpu/simd/peak.h"

namespace nmt::kernels::cpu {
namespace {

constexpr int kSide = 256;

// AMX has no vector instruction to loop over, so a product that stays in cache stands in.
double burn_tile(Worker& worker, TileFormat format) {
  const auto zeros = [](Scratch& memory, std::size_t bytes) {
    if (memory.bytes() < bytes) std::fill_n(memory.reserve(bytes), bytes, std::byte{});
    return memory.data();
  };
  worker.multiplier.multiply(zeros(worker.left, format.left_bytes(kSide, kSide)),
                             zeros(worker.right, format.right_bytes(kSide, kSide)), kSide,
                             worker.output_tile(kSide, kSide), Write::overwrite);
  return 2.0 * kSide * kSide * kSide;
}

}  // namespace

double peak_rate(Workers& workers) {
  const int threads = workers.team.size();
  constexpr int kBurns = 20;  // long enough to hide the start of the threads
  std::vector<double> operations(threads);
  return best_rate([&] {
    workers.team.run([&](int thread) {
      Worker& worker = workers.each[thread];
      const bool bf16 = workers.format.type == TileFormat::Type::bf16;
      const bool amx = bf16 && worker.multiplier.implementation(kSide, kSide, kSide).find("amx") != std::string::npos;
      double total = 0;
      for (int i = 0; i < kBurns; ++i) total += amx ? burn_tile(worker, workers.format) : burn_multiply_adds(bf16);
      operations[thread] = total;
    });
    return std::accumulate(operations.begin(), operations.end(), 0.0);
  });
}

}  // namespace nmt::kernels::cpu
