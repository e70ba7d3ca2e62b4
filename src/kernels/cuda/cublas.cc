#include "kernels/cuda/cublas.h"

#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/shapes.h"
#include "kernels/peak_trials.h"

namespace nmt::kernels::cuda {
namespace {

void check_cublas(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED)
    throw OutOfMemory(std::string("out of GPU memory: cuBLAS could not ") + action);
  throw std::runtime_error(std::string("cuBLAS could not ") + action + ": " + cublasGetStatusString(status));
}

}  // namespace

Cublas::Cublas(Gpu& gpu, Precision precision) : gpu_(gpu), precision_(precision), workspace_(gpu) {
  cublasHandle_t handle = nullptr;
  check_cublas(cublasCreate(&handle), "start");
  handle_.reset(handle);
  check_cublas(cublasSetStream(handle, gpu.stream()), "take the stream");
  // The workspace is set after the stream, since setting a stream discards it. Without one, cuBLAS would allocate
  // inside graphs.
  const std::size_t bytes = cublas_workspace_bytes(gpu.architecture());
  check_cublas(cublasSetWorkspace(handle, workspace_.reserve(bytes), bytes), "take its workspace");
}

std::string Cublas::version() const {
  int number = 0;
  check_cublas(cublasGetVersion(handle_.get(), &number), "give its version");
  return dotted_version(number);
}

// The GEMMs grow until the device takes a while over them, which hides the launches and the wait. The operands are
// noise, since zeros draw less power and run a tenth faster than real data can.
double Cublas::measure_peak() {
  constexpr int kLargestSide = 4096;
  constexpr int kProducts = 8;
  DeviceBuffer operand(gpu_);
  DeviceBuffer result(gpu_);
  for (int side = 64;; side *= 2) {
    const Matrix square = operand.matrix(side, side, is_bf16() ? kBf16Bytes : sizeof(float));
    const Matrix noise = is_bf16() ? result.matrix(side, side) : square;
    fill_with_noise(gpu_.queue(), noise);
    if (is_bf16()) convert_to_bf16(gpu_.queue(), noise, square);
    const auto work = [&] {
      for (int i = 0; i < kProducts; ++i) {
        gemm(square, Orientation::plain, square, Orientation::transposed, result.matrix(side, side), Write::overwrite);
      }
      gpu_.wait();
      return 2.0 * side * side * side * kProducts;
    };
    work();  // This loads the code for this size.
    const profiler::Stopwatch watch;
    work();
    if (watch.seconds() > 0.004 || side == kLargestSide) return best_rate_of_trials(work);
  }
}

// cuBLAS is column-major, and so sees each matrix transposed. It is asked for c^T = b^T . a^T.
void Cublas::gemm(Matrix a, Orientation a_orientation, Matrix b, Orientation b_orientation, Matrix c, Write write) {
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
