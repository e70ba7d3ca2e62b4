#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/gpu.h"

namespace nmt::kernels::cuda {

// The bf16 copy of each weight that a GEMM has read. There is one copy, in the weight's own orientation and extended
// with zeros both ways, and cuBLAS transposes it as needed. A copy is always current: the update writes it along with
// the weight, and any other change is converted at once.
class WeightCopies {
 public:
  explicit WeightCopies(Gpu& gpu) : gpu_(gpu) {}

  // Both make the copy on first use. A pair's copies lie side by side, and each also serves its weight alone.
  Matrix of(Matrix weight);
  Matrix of(MatrixPair weights);

  // The top of a weight, which a kernel has rewritten and which GEMMs will read without the rest.
  void top_rewritten(Matrix weight);
  // Converts every weight that shares memory with the matrix again.
  void changed(Matrix matrix);
  void memory_released(const std::byte* data, std::size_t bytes);

  // The parameter as runs of columns, each with its copy. Empty if it is not exactly covered by weights.
  [[nodiscard]] std::vector<UpdateEntry> split(const ParameterUpdate& parameter) const;

 private:
  struct Entry {
    Matrix weight;
    Matrix copy;
    std::shared_ptr<DeviceBuffer> memory;
  };
  using Key = std::pair<const std::byte*, int>;  // a weight's address and columns

  [[nodiscard]] const Entry* find(Matrix weight) const;
  void add(const std::vector<Matrix>& weights);

  Gpu& gpu_;
  std::map<Key, Entry> entries_;
};

}  // namespace nmt::kernels::cuda
