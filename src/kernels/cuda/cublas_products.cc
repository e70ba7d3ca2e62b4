#include "kernels/cuda/cublas_products.h"

#include <algorithm>

#include "kernels/best_rate.h"
#include "kernels/cuda/device/launchers.h"

namespace nmt::kernels::cuda {
namespace {

void check_cublas(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED)
    throw OutOfMemory(std::string("out of GPU memory: cuBLAS could not ") + action);
  throw std::runtime_error(std::string("cuBLAS could not ") + action + ": " + cublasGetStatusString(status));
}

Orientation opposite(Orientation orientation) {
  return orientation == Orientation::plain ? Orientation::transposed : Orientation::plain;
}

}  // namespace

CublasProducts::CublasProducts(Gpu& gpu, Precision precision)
    : gpu_(gpu), precision_(precision), workspace_(gpu), left_(gpu), right_(gpu) {
  cublasHandle_t handle = nullptr;
  check_cublas(cublasCreate(&handle), "start");
  handle_.reset(handle);
  check_cublas(cublasSetStream(handle, gpu.stream()), "take the stream");
  // After the stream, since setting that discards it. Without one, cuBLAS would allocate inside graphs.
  const std::size_t bytes = cublas_workspace_bytes(gpu.architecture());
  check_cublas(cublasSetWorkspace(handle, workspace_.reserve(bytes), bytes), "take its workspace");
}

std::string CublasProducts::version() const {
  int number = 0;
  check_cublas(cublasGetVersion(handle_.get(), &number), "give its version");
  return dotted_version(number);
}

// The products grow until the device takes a while over them, which hides the launches and the wait.
double CublasProducts::measure_peak() {
  constexpr int kLargestSide = 4096;
  constexpr int kProducts = 8;
  DeviceBuffer operand(gpu_);
  DeviceBuffer result(gpu_);
  for (int side = 64;; side *= 2) {
    const Matrix square = operand.matrix(side, side, is_bf16() ? kBf16Bytes : sizeof(float));
    check(cudaMemsetAsync(square.data, 0, operand.bytes(), gpu_.queue()), "clear memory");
    const auto burn = [&] {
      for (int i = 0; i < kProducts; ++i) {
        gemm(square, Orientation::plain, square, Orientation::transposed, result.matrix(side, side), Write::overwrite);
      }
      gpu_.wait();
      return 2.0 * side * side * side * kProducts;
    };
    burn();  // loads the code for this size
    const profiler::Stopwatch watch;
    burn();
    if (watch.seconds() > 0.004 || side == kLargestSide) return best_rate(burn);
  }
}

void CublasProducts::prepare(Matrix weight, int rows, Purpose purpose, bool left_converted) {
  if (!is_bf16()) return;
  weight_copy(weight, Orientation::transposed);
  left_.matrix(padded(rows), padded(weight.cols), kBf16Bytes);
  if (purpose == Purpose::inference) return;
  weight_copy(weight, Orientation::plain);
  if (!left_converted) left_.matrix(padded(rows), padded(weight.rows), kBf16Bytes);
  right_.matrix(padded(rows), padded(weight.cols), kBf16Bytes);
}

void CublasProducts::multiply(Matrix input, Matrix weight, Orientation orientation, Matrix output, Write write) {
  if (!is_bf16()) return gemm(input, Orientation::plain, weight, orientation, output, write);
  const Matrix right = weight_copy(weight, orientation);
  refresh_weights();
  const Matrix left = input.element_bytes == kBf16Bytes ? input : converted(input, Orientation::plain, left_);
  gemm(left, Orientation::plain, right, Orientation::transposed, output, write);
}

void CublasProducts::sum_outer_products(Matrix left, Matrix right, Matrix output, Write write) {
  if (!is_bf16()) return gemm(left, Orientation::transposed, right, Orientation::plain, output, write);
  right = converted(right, Orientation::transposed, right_);
  if (left.element_bytes != kBf16Bytes) {
    return gemm(converted(left, Orientation::transposed, left_), Orientation::plain, right, Orientation::transposed,
                output, write);
  }
  // Here the output's rows run along an operand's, so the few that would spoil its alignment go apart.
  const int aligned = output.rows / kBf16Multiple * kBf16Multiple;
  for (const auto& [first, count] : {std::pair(0, aligned), std::pair(aligned, output.rows - aligned)}) {
    gemm(left.columns(first, count), Orientation::transposed, right, Orientation::transposed,
         output.row_range(first, count), write);
  }
}

void CublasProducts::weight_rewritten(Matrix weight) {
  if (!is_bf16()) return;
  const bool others_are_stale = stale_;
  for (const Orientation orientation : {Orientation::plain, Orientation::transposed}) {
    convert_to_bf16(gpu_.queue(), weight, opposite(orientation), weight_copy(weight, orientation));
  }
  stale_ = others_are_stale;
}

void CublasProducts::refresh_weights() {
  if (!std::exchange(stale_, false)) return;
  for (const auto& [key, entry] : weights_) {
    convert_to_bf16(gpu_.queue(), entry.weight, opposite(std::get<Orientation>(key)), entry.copy);
  }
}

void CublasProducts::memory_released(const std::byte* data, std::size_t bytes) {
  std::erase_if(weights_, [&](const auto& entry) {
    return std::greater_equal{}(entry.second.weight.data, data) && std::less{}(entry.second.weight.data, data + bytes);
  });
}

Matrix CublasProducts::weight_copy(Matrix weight, Orientation orientation) {
  WeightCopy& entry = weights_.try_emplace({weight.data, weight.cols, orientation}, gpu_).first->second;
  if (entry.copy.present() && entry.weight.rows == weight.rows) return entry.copy;
  const bool as_stored = orientation == Orientation::transposed;
  entry.weight = weight;
  entry.copy = entry.memory.matrix(padded(as_stored ? weight.rows : weight.cols),
                                   padded(as_stored ? weight.cols : weight.rows), kBf16Bytes);
  stale_ = true;
  return entry.copy;
}

Matrix CublasProducts::converted(Matrix source, Orientation orientation, DeviceBuffer& memory) {
  const bool plain = orientation == Orientation::plain;
  const Matrix copy =
      memory.matrix(plain ? source.rows : source.cols, padded(plain ? source.cols : source.rows), kBf16Bytes);
  convert_to_bf16(gpu_.queue(), source, orientation, copy);
  return copy;
}

// cuBLAS is column-major, and so sees each matrix transposed. It is asked for c^T = b^T . a^T.
void CublasProducts::gemm(Matrix a, Orientation a_orientation, Matrix b, Orientation b_orientation, Matrix c,
                          Write write) {
  if (c.size() == 0) return;
  const auto operation = [](Orientation orientation) {
    return orientation == Orientation::plain ? CUBLAS_OP_N : CUBLAS_OP_T;
  };
  const int depth = a_orientation == Orientation::plain ? a.cols : a.rows;
  const int a_pitch = static_cast<int>(a.pitch);
  const int b_pitch = static_cast<int>(b.pitch);
  const cudaDataType type = is_bf16() ? CUDA_R_16BF : CUDA_R_32F;
  const float alpha = 1;
  const float beta = write == Write::add ? 1 : 0;
  gpu_.queue();
  check_cublas(
      cublasGemmEx(handle_.get(), operation(b_orientation), operation(a_orientation), c.cols, c.rows, depth, &alpha,
                   b.data, type, b_pitch, a.data, type, a_pitch, &beta, c.data, CUDA_R_32F, static_cast<int>(c.pitch),
                   precision_ == Precision::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
                   CUBLAS_GEMM_DEFAULT),
      "multiply");
}

}  // namespace nmt::kernels::cuda
