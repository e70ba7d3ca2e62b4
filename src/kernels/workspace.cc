#include "kernels/workspace.h"

#include <algorithm>

namespace nmt::kernels {

Indices IndexBuffer::upload(const std::vector<std::int32_t>& values) {
  const Indices used = room_.range(0, static_cast<int>(values.size()));
  if (used.size > 0) backend_->upload(values.data(), used);
  size_ = used.size;
  return used;
}

Workspace::~Workspace() {
  for (const Block& block : blocks_) {
    if (block.data != nullptr) backend_.release(block.data, block.bytes);
  }
}

Matrix Workspace::matrix(int rows, int cols) {
  Matrix matrix = backend_.shape(rows, cols);
  matrix.data = take(static_cast<std::size_t>(rows) * matrix.pitch * matrix.element_bytes);
  return matrix;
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
