#include "kernels/cuda/chunked_generator.h"

#include <algorithm>

#include "kernels/cuda/device/launchers.h"
#include "kernels/pass_scope.h"

namespace nmt::kernels::cuda {

void ChunkedGenerator::prepare(const Weight& weight, int rows, Purpose purpose) {
  const int words = weight.values().rows;
  rows = std::min(rows, rows_per_chunk(words));
  gemms_.prepare(weight, purpose);
  logits_.matrix(rows, padded(words));
  row_results_.reserve(rows * sizeof(RowLoss));
  if (purpose == Purpose::training && gemms_.is_bf16()) bf16_gradient_.matrix(rows, padded(words), kBf16Bytes);
}

void ChunkedGenerator::run(const GeneratorLoss& loss, LossTotals* totals) {
  const int chunk = rows_per_chunk(loss.bias.cols);
  for (int first = 0; first < loss.inputs.rows; first += chunk) {
    run_chunk(loss.row_range(first, std::min(chunk, loss.inputs.rows - first)), totals);
  }
}

void ChunkedGenerator::run_chunk(const GeneratorLoss& loss, LossTotals* totals) {
  const auto timed = [&](std::string_view node, std::string_view pass, const auto& work) {
    const PassScope scope(gpu_.profiler(), node, pass);
    work();
  };
  const bool bf16 = gemms_.is_bf16();
  const int rows = loss.inputs.rows;
  const int words = loss.bias.cols;
  Matrix logits = logits_.matrix(rows, padded(words)).columns(0, words);
  logits.spare_cols = padded(words) - words;
  auto* results = reinterpret_cast<RowLoss*>(row_results_.reserve(rows * sizeof(RowLoss)));

  timed("generator", "fwd",
        [&] { gemms_.gemm(loss.inputs, *loss.weight, Orientation::transposed, logits, Write::overwrite); });
  timed("criterion", "fwd", [&] { softmax_loss(gpu_.queue(), loss, logits, results, totals); });
  if (!loss.input_gradient.present()) return;

  const Matrix gradient = bf16 ? bf16_gradient_.matrix(rows, padded(words), kBf16Bytes) : logits;
  timed("criterion", "bwd", [&] { softmax_gradient(gpu_.queue(), loss, logits, results, gradient); });
  timed("generator", "bwd", [&] {
    gemms_.gemm(gradient, *loss.weight, Orientation::plain, loss.input_gradient, Write::overwrite);
    gemms_.weight_gradient(gradient, loss.inputs, loss.weight_gradient, loss.write);
  });
}

}  // namespace nmt::kernels::cuda
