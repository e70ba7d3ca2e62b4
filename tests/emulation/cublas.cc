// This emulates cuBLAS's column-major GEMM from its documented contract.

#include <cublas_v2.h>

#include <bit>
#include <numeric>

#include "emulation/machine.h"

// NOLINTBEGIN(*-identifier-naming, *-inconsistent-declaration-parameter-name): cuBLAS's names
struct cublasContext {
  cudaStream_t stream = nullptr;
  bool has_workspace = false;
};

namespace {

// A stored matrix that a GEMM sees as `outer` lines of `depth` elements.
struct Operand {
  const void* data;
  bool bf16;
  int leading;
  int outer;
  int depth;
  bool depth_contiguous;

  [[nodiscard]] int stored_rows() const { return depth_contiguous ? depth : outer; }
  [[nodiscard]] int stored_cols() const { return depth_contiguous ? outer : depth; }
  [[nodiscard]] std::size_t element_bytes() const { return bf16 ? 2 : 4; }

  [[nodiscard]] bool in_device_memory() const {
    return emulation::is_device_memory(
        data, (std::size_t{1} * (stored_cols() - 1) * leading + stored_rows()) * element_bytes());
  }

  // What tensor cores need for their full speed. A sliver of a few lines does not count.
  [[nodiscard]] bool aligned() const {
    return reinterpret_cast<std::uintptr_t>(data) % 16 == 0 && leading * element_bytes() % 16 == 0 &&
           (stored_rows() * element_bytes() % 16 == 0 || stored_rows() < 8);
  }

  [[nodiscard]] std::vector<float> lines(bool tf32) const {
    std::vector<float> values;
    for (std::ptrdiff_t line = 0; line < outer; ++line) {
      for (std::ptrdiff_t k = 0; k < depth; ++k) {
        const std::ptrdiff_t at = depth_contiguous ? line * leading + k : k * leading + line;
        const std::uint32_t bits = bf16 ? std::uint32_t{static_cast<const std::uint16_t*>(data)[at]} << 16U
                                        : std::bit_cast<std::uint32_t>(static_cast<const float*>(data)[at]);
        const auto value = std::bit_cast<float>(bits);
        values.push_back(tf32 && value == value ? std::bit_cast<float>((bits + 0x1000U) & ~0x1FFFU) : value);
      }
    }
    return values;
  }
};

void gemm(const Operand& a, const Operand& b, bool tf32, float alpha, float beta, float* c, std::ptrdiff_t ldc) {
  const std::vector<float> left = a.lines(tf32);
  const std::vector<float> right = b.lines(tf32);
  for (std::ptrdiff_t j = 0; j < b.outer; ++j) {
    for (std::ptrdiff_t i = 0; i < a.outer; ++i) {
      const float* line = &left[i * a.depth];
      const double sum = std::inner_product(line, line + a.depth, &right[j * a.depth], 0.0);
      c[j * ldc + i] = static_cast<float>(alpha * sum + (beta == 0 ? 0 : beta * c[j * ldc + i]));
    }
  }
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetVersion_v2(cublasHandle_t /*handle*/, int* version) {
  *version = CUBLAS_VERSION;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "an invalid value" : "not supported";
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {stream, /*has_workspace=*/false};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t bytes) {
  handle->has_workspace =
      reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0 && emulation::is_device_memory(workspace, bytes);
  return handle->has_workspace ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                            const void* alpha, const void* a_data, cudaDataType a_type, int lda, const void* b_data,
                            cudaDataType b_type, int ldb, const void* beta, void* c_data, cudaDataType c_type, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t /*algorithm*/) {
  const bool bf16 = a_type == CUDA_R_16BF;
  const bool tf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32;
  if (a_type != b_type || c_type != CUDA_R_32F || (!bf16 && a_type != CUDA_R_32F) ||
      (compute != CUBLAS_COMPUTE_32F && (!tf32 || bf16)) || (bf16 && emulation::setting("ARCHITECTURE", 90) < 80)) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  const Operand a{a_data, bf16, lda, m, k, op_a != CUBLAS_OP_N};
  const Operand b{b_data, bf16, ldb, n, k, op_b == CUBLAS_OP_N};
  const Operand c{c_data, false, ldc, m, n, false};
  if (m <= 0 || n <= 0 || k <= 0) return CUBLAS_STATUS_INVALID_VALUE;  // stricter than cuBLAS, which lets 0 pass
  for (const Operand& operand : {a, b, c}) {
    if (operand.leading < operand.stored_rows() || !operand.in_device_memory()) return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (handle->stream->capture && !handle->has_workspace) emulation::fault("cuBLAS in a graph without a workspace");
  if (!handle->stream->capture) emulation::count("product_launches");

  const auto run = [=, scale = *static_cast<const float*>(alpha), keep = *static_cast<const float*>(beta)] {
    emulation::count("products_run");
    emulation::count("misaligned_products", a.aligned() && b.aligned() && c.aligned() && (!bf16 || m % 8 == 0) ? 0 : 1);
    emulation::count("product_bytes",
                     std::int64_t{m + n} * k * (bf16 ? 2 : 4) + std::int64_t{m} * n * (keep == 0 ? 4 : 8));
    if (emulation::does_arithmetic()) gemm(a, b, tf32, scale, keep, static_cast<float*>(c_data), ldc);
  };
  emulation::submit(handle->stream, {run, 1 + 2e-6 * m * n * k});
  return CUBLAS_STATUS_SUCCESS;
}
// NOLINTEND(*-identifier-naming, *-inconsistent-declaration-parameter-name)
