#include "kernels/workspace.h"

#include <algorithm>

namespace nmt::kernels {

Indices IndexBuffer::upload(const std::vector<std::int32_t>& values) {
  const Indices used = buffer_.range(0, static_cast<int>(values.size()));
  if (used.size > 0) backend_->upload(values.data(), used);
  size_ = used.size;
  return used;
}

Workspace::~Workspace() {
  for (const Block& block : blocks_) {
    if (block.data != nullptr) backend_.release(block.data);
  }
}

Matrix Workspace::matrix(int rows, int cols) {
  Matrix matrix = backend_.shape(rows, cols);
  matrix.data = take(static_cast<std::size_t>(rows) * matrix.pitch * matrix.element_bytes);
  return matrix;
}

Matrix Workspace::constant(int rows, int cols) {
  if (!backend_.traits().holds_int8) return matrix(rows, cols);
  Matrix matrix{nullptr, rows, cols, round_up(cols, 4), 1};
  matrix.data = take(static_cast<std::size_t>(rows) * matrix.pitch);
  matrix.row_largest = reinterpret_cast<float*>(take(rows * sizeof(float)));
  return matrix;
}

Matrix Workspace::operand(int rows, int cols) { return operand_pair(rows, 0, cols).right; }

MatrixPair Workspace::pair(int rows, int left_cols, int right_cols) {
  return side_by_side(rows, left_cols, right_cols, /*with_bf16=*/false);
}

MatrixPair Workspace::operand_pair(int rows, int left_cols, int right_cols) {
  return side_by_side(rows, left_cols, right_cols, /*with_bf16=*/true);
}

MatrixPair Workspace::side_by_side(int rows, int left_cols, int right_cols, bool with_bf16) {
  if (!backend_.traits().reads_bf16_copies) {
    return {left_cols > 0 ? matrix(rows, left_cols) : Matrix{}, matrix(rows, right_cols)};
  }
  const auto left_pitch = static_cast<int>(backend_.shape(rows, left_cols).pitch);
  const auto right_pitch = static_cast<int>(backend_.shape(rows, right_cols).pitch);
  Matrix whole{nullptr, rows, left_pitch + right_pitch, left_pitch + right_pitch};
  whole.data = take(whole.size() * whole.element_bytes);
  if (with_bf16) whole.bf16 = reinterpret_cast<std::uint16_t*>(take(whole.size() * sizeof(std::uint16_t)));
  backend_.zero(whole);  // GEMMs sum over the copy's padding too, and nothing writes it again.

  const auto half = [&](int first, int cols, int pitch) {
    Matrix view = whole.columns(first, cols);
    view.spare_cols = pitch - cols;
    return view;
  };
  return {left_cols > 0 ? half(0, left_cols, left_pitch) : Matrix{}, half(left_pitch, right_cols, right_pitch)};
}

IndexBuffer Workspace::indices(int capacity) {
  return {backend_, {reinterpret_cast<std::int32_t*>(take(capacity * sizeof(std::int32_t))), capacity}};
}

std::size_t Workspace::bytes() const {
  std::size_t total = 0;
  for (const Block& block : blocks_) total += block.bytes;
  return total;
}

std::byte* Workspace::take(std::size_t bytes) {
  Block& block = blocks_.emplace_back(Block{nullptr, std::max<std::size_t>(bytes, 1)});
  block.data = backend_.allocate(block.bytes);
  return block.data;
}

std::vector<float> to_host(Backend& backend, Matrix matrix) {
  std::vector<float> values(matrix.size());
  if (!values.empty()) backend.download(matrix, values.data());
  return values;
}

std::vector<std::int32_t> to_host(Backend& backend, Indices indices) {
  std::vector<std::int32_t> values(indices.size);
  if (!values.empty()) backend.download(indices, values.data());
  return values;
}

}  // namespace nmt::kernels
