#include "kernels/cuda/padded_gemm.h"

#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/shapes.h"
#include "kernels/cuda/weight_copies.h"

namespace nmt::kernels::cuda {
namespace {

constexpr Orientation kPlain = Orientation::plain;
constexpr Orientation kTransposed = Orientation::transposed;

bool has_usable_copy(Matrix matrix) {
  return matrix.bf16 != nullptr && reinterpret_cast<std::uintptr_t>(matrix.bf16) % (kGemmMultiple * kBf16Bytes) == 0 &&
         has_gemm_padding(matrix);
}

// Returns the pair as one matrix with the padding of both halves, or an absent one if it does not lie like that.
Matrix joined(MatrixPair pair) {
  const auto [left, right] = pair;
  const int offset = padded(left.cols);
  const bool copies_follow = left.bf16 == nullptr ? right.bf16 == nullptr : right.bf16 == left.bf16 + offset;
  if (right.data != left.data + offset * sizeof(float) || right.pitch != left.pitch || !copies_follow ||
      !has_gemm_padding(left) || !has_gemm_padding(right)) {
    return {};
  }
  return {left.data, left.rows, offset + padded(right.cols), left.pitch, sizeof(float), 0, left.bf16};
}

Matrix bf16_copy_of(Matrix matrix, int cols) {
  return {reinterpret_cast<std::byte*>(matrix.bf16), matrix.rows, cols, matrix.pitch, kBf16Bytes};
}

}  // namespace

void PaddedGemm::prepare(const Weight& weight, Purpose purpose) {
  if (!is_bf16()) return;
  (void)bf16_copy(gpu_, weight);
  const Matrix values = weight.values();
  // A range of a parameter's columns has no room for padding, and neither has its gradient.
  if (purpose == Purpose::training && !has_gemm_padding(values)) result_.matrix(values.rows, padded(values.cols));
}

void PaddedGemm::prepare(WeightPair weights) {
  if (is_bf16()) (void)bf16_copy(gpu_, weights);
}

void PaddedGemm::gemm(Matrix input, const Weight& weight, Orientation orientation, Matrix output, Write write) {
  if (!is_bf16()) return cublas_.gemm(input, kPlain, weight.values(), orientation, output, write);
  const Matrix copy = bf16_copy(gpu_, weight);
  padded_gemm(operand(input, left_), kPlain, copy, orientation, output, write);
}

void PaddedGemm::weight_gradient(Matrix left, Matrix right, Matrix output, Write write) {
  if (!is_bf16()) return cublas_.gemm(left, kTransposed, right, kPlain, output, write);
  left = operand(left, left_);
  right = operand(right, right_);
  padded_gemm(left, kTransposed, right, kPlain, output, write);
}

bool PaddedGemm::gemm_joined(MatrixPair inputs, WeightPair weights, Matrix output, Write write) {
  const Matrix both = joined(inputs);
  if (!is_bf16() || both.bf16 == nullptr) return false;
  padded_gemm(bf16_copy_of(both, both.cols), kPlain, bf16_copy(gpu_, weights), kTransposed, output, write);
  return true;
}

bool PaddedGemm::gemm_split(Matrix input, WeightPair weights, MatrixPair outputs) {
  const Matrix both = joined(outputs);
  if (!is_bf16() || !both.present() || both.bf16 != nullptr) return false;
  const Matrix copy = bf16_copy(gpu_, weights);
  cublas_.gemm(operand(input, left_), kPlain, copy, kPlain, both, Write::add);
  return true;
}

Matrix PaddedGemm::operand(Matrix source, DeviceBuffer& memory) {
  if (source.element_bytes == kBf16Bytes) return source;
  if (has_usable_copy(source)) return bf16_copy_of(source, padded(source.cols));
  const Matrix copy = memory.matrix(source.rows, padded(source.cols), kBf16Bytes);
  convert_to_bf16(gpu_.queue(), source, copy);
  return copy;
}

void PaddedGemm::padded_gemm(Matrix a, Orientation a_orientation, Matrix b, Orientation b_orientation, Matrix output,
                             Write write) {
  const int cols = padded(output.cols);
  const bool in_place = has_gemm_padding(output) && output.bf16 == nullptr;
  const Matrix result = in_place ? output.widened(cols - output.cols) : result_.matrix(output.rows, cols);
  const Write how = in_place ? write : Write::overwrite;
  if (a_orientation == kPlain) {
    cublas_.gemm(a, kPlain, b, b_orientation, result, how);
  } else {
    // Here the result's rows run along an operand's, and it has none to spare. The few that are left over go apart.
    const int aligned = result.rows / kGemmMultiple * kGemmMultiple;
    for (const auto& [first, count] : {std::pair(0, aligned), std::pair(aligned, result.rows - aligned)}) {
      cublas_.gemm(a.columns(first, count), kTransposed, b, b_orientation, result.row_range(first, count), how);
    }
  }
  if (!in_place)
    move_rows(gpu_.queue(), {{.source = result.columns(0, output.cols), .output = output, .write = write}});
}

}  // namespace nmt::kernels::cuda
