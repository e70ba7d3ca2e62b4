#pragma once

#include <cstddef>

#include "kernels/cuda/padded_gemm.h"
#include "kernels/cuda/shapes.h"

namespace nmt::kernels::cuda {

// The generator with its loss, on as many rows at a time as the budget for their logits allows. The logits are read
// once for the loss, and once more for the gradient and its column sums.
class ChunkedGenerator {
 public:
  ChunkedGenerator(Gpu& gpu, PaddedGemm& gemms, std::size_t logits_budget)
      : gpu_(gpu), gemms_(gemms), budget_(logits_budget), logits_(gpu), bf16_gradient_(gpu), row_results_(gpu) {}

  void prepare(const Weight& weight, int rows, Purpose purpose);
  // `totals` is in device memory.
  void run(const GeneratorLoss& loss, LossTotals* totals);

 private:
  [[nodiscard]] int rows_per_chunk(int words) const { return logit_rows_per_chunk(budget_, words); }
  void run_chunk(const GeneratorLoss& loss, LossTotals* totals);

  Gpu& gpu_;
  PaddedGemm& gemms_;
  std::size_t budget_;
  DeviceBuffer logits_;  // In fp32 and tf32, the logits' gradient replaces them here.
  DeviceBuffer bf16_gradient_;
  DeviceBuffer row_results_;
};

}  // namespace nmt::kernels::cuda
