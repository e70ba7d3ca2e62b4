#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/backend.h"

namespace nmt::kernels {

// Room for a list of indices that changes with each batch. Its address never does.
class IndexBuffer {
 public:
  IndexBuffer() = default;
  IndexBuffer(Backend& backend, Indices room) : backend_(&backend), buffer_(room) {}

  // The view is valid until the next upload.
  Indices upload(const std::vector<std::int32_t>& values);
  [[nodiscard]] Indices uploaded() const { return buffer_.range(0, size_); }
  // Kernels that write indices use the whole buffer.
  [[nodiscard]] Indices capacity() const { return buffer_; }

 private:
  Backend* backend_ = nullptr;
  Indices buffer_;
  int size_ = 0;
};

// Owns memory of a back end, and hands out views that live as long as it does. Contents start undefined.
class Workspace {
 public:
  explicit Workspace(Backend& backend) : backend_(backend) {}
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  [[nodiscard]] Matrix matrix(int rows, int cols);
  // Allocates a weight that is uploaded once and then only multiplied or gathered. A back end may hold it in int8.
  [[nodiscard]] Matrix constant(int rows, int cols);
  // Allocates a matrix that GEMMs will read. It has a bf16 copy if the back end reads those.
  [[nodiscard]] Matrix operand(int rows, int cols);
  // Allocates two matrices, which lie side by side if that lets the back end take them in one GEMM. A left one of no
  // columns is absent.
  [[nodiscard]] MatrixPair pair(int rows, int left_cols, int right_cols);
  [[nodiscard]] MatrixPair operand_pair(int rows, int left_cols, int right_cols);
  [[nodiscard]] IndexBuffer indices(int capacity);

  [[nodiscard]] Backend& backend() const { return backend_; }
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct Block {
    std::byte* data;
    std::size_t bytes;
  };

  std::byte* take(std::size_t bytes);
  [[nodiscard]] MatrixPair side_by_side(int rows, int left_cols, int right_cols, bool with_bf16);

  Backend& backend_;
  std::vector<Block> blocks_;
};

[[nodiscard]] std::vector<float> to_host(Backend& backend, Matrix matrix);
[[nodiscard]] std::vector<std::int32_t> to_host(Backend& backend, Indices indices);

}  // namespace nmt::kernels
