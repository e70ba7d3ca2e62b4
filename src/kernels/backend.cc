#include "kernels/backend.h"

#include <algorithm>

namespace nmt::kernels {

void Backend::run_concurrently(int jobs, const std::function<void(int, int)>& work) {
  for (int job = 0; job < jobs; ++job) work(job, 0);
}

void Backend::download_together(const Downloads& downloads) {
  for (const auto& [source, host] : downloads.matrices) download(source, host);
  for (const auto& [source, host] : downloads.indices) download(source, host);
}

void Backend::gemm_joined(MatrixPair inputs, WeightPair weights, Matrix output, Write write) {
  gemm(inputs.left, weights.left, Orientation::transposed, output, write);
  gemm(inputs.right, weights.right, Orientation::transposed, output, Write::add);
}

void Backend::gemm_split(Matrix input, WeightPair weights, MatrixPair outputs) {
  gemm(input, weights.right, Orientation::plain, outputs.right, Write::add);
  gemm(input, weights.left, Orientation::plain, outputs.left, Write::add);
}

void Backend::move_rows(const std::vector<RowMove>& moves) {
  for (const RowMove& move : moves) {
    if (!move.source.present()) {
      if (move.write == Write::overwrite) zero(move.output);
    } else if (move.rows.present()) {
      gather_rows(move.source, move.rows, move.output, move.write);
    } else {
      copy(move.source, move.output, move.write);
    }
  }
}

void Backend::generator_loss(const GeneratorLoss& loss) {
  const int chunk = std::min(loss.inputs.rows, generator_rows(*loss.weight));
  for (int first = 0; first < loss.inputs.rows; first += chunk) {
    const GeneratorLoss part = loss.row_range(first, std::min(chunk, loss.inputs.rows - first));
    begin_generator_loss(part);
    end_generator_loss(part);
  }
}

}  // namespace nmt::kernels
