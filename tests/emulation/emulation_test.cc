// The emulation must be as strict as it claims, or the tests that run on it prove little.

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <thread>

namespace {

class Emulation : public testing::Test {
 protected:
  Emulation() {
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMalloc(reinterpret_cast<void**>(&device), kFloats * sizeof(float));
  }

  ~Emulation() override {
    cudaFree(device);
    cudaStreamDestroy(stream);
  }

  float read(int index) const {
    float value = 0;
    cudaMemcpyAsync(&value, device + index, sizeof(float), cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    return value;
  }

  template <typename... Arguments>
  cudaError_t launch(unsigned threads, void (*kernel)(float*, Arguments...), Arguments... arguments) const {
    const cudaLaunchConfig_t config{dim3(1), dim3(threads), 0, stream};
    return cudaLaunchKernelEx(&config, kernel, device, arguments...);
  }

  static constexpr int kFloats = 64;
  cudaStream_t stream = nullptr;
  float* device = nullptr;
};

__global__ void fill(float* values, float value) { values[threadIdx.x] = value; }

__global__ void swap_neighbours(float* values) {
  values[threadIdx.x] = __shfl_xor_sync(~0U, static_cast<float>(threadIdx.x), 1);
}

__global__ void uneven_barrier(float* /*values*/) {
  if (threadIdx.x > 0) __syncthreads();
}

TEST_F(Emulation, FreshMemoryHoldsNaNsAndTheHostCannotReadIt) {
  EXPECT_TRUE(std::isnan(read(3)));
  EXPECT_DEATH((void)*static_cast<volatile float*>(device), "");
}

TEST_F(Emulation, AWritePastTheEndIsCaught) {
  const auto overrun = [&] {
    launch(kFloats + 1, fill, 1.0F);
    cudaFree(device);
  };
  EXPECT_DEATH(overrun(), "past the end|use-after-poison");
}

TEST_F(Emulation, PinnedMemoryIsReadOnlyWhenTheCopyRuns) {
  float* pinned = nullptr;
  cudaMallocHost(reinterpret_cast<void**>(&pinned), sizeof(float));
  *pinned = 1;
  cudaMemcpyAsync(device, pinned, sizeof(float), cudaMemcpyHostToDevice, stream);
  *pinned = 2;
  EXPECT_EQ(read(0), 2);
  cudaFreeHost(pinned);
}

TEST_F(Emulation, ThreadsShuffleAndMustAllReachABarrier) {
  EXPECT_EQ(launch(1025, swap_neighbours), cudaErrorInvalidConfiguration);
  launch(64, swap_neighbours);
  EXPECT_EQ(read(40), 41);
  const auto diverge = [&] {
    launch(64, uneven_barrier);
    read(0);
  };
  EXPECT_DEATH(diverge(), "not all threads reach");
}

TEST_F(Emulation, EachThreadHasItsOwnCurrentDevice) {
  const auto launch_from_another_device = [&] {
    setenv("NMT_EMULATED_DEVICES", "2", 1);
    cudaSetDevice(1);
    launch(1, fill, 1.0F);
  };
  EXPECT_DEATH(launch_from_another_device(), "not current");

  setenv("NMT_EMULATED_DEVICES", "2", 1);
  std::thread([] { EXPECT_EQ(cudaSetDevice(1), cudaSuccess); }).join();
  unsetenv("NMT_EMULATED_DEVICES");
  launch(1, fill, 5.0F);
  EXPECT_EQ(read(0), 5);
}

TEST_F(Emulation, ACaptureRunsNothingAndForbidsAllocation) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  launch(1, fill, 7.0F);
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  EXPECT_TRUE(std::isnan(read(0)));
  cudaGraphInstantiateWithFlags(&executable, graph, 0);
  cudaGraphLaunch(executable, stream);
  EXPECT_EQ(read(0), 7);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);

  void* more = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  EXPECT_EQ(cudaMalloc(&more, 4), cudaErrorStreamCaptureUnsupported);
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
}

TEST_F(Emulation, ProductsAreColumnMajorAndCheckTheirArguments) {
  const std::array<float, 6> values{1, 2, 3, 4, 10, 100};  // the columns of a 2 by 2 matrix, then a vector
  cudaMemcpyAsync(device, values.data(), sizeof(values), cudaMemcpyHostToDevice, stream);
  cublasHandle_t handle = nullptr;
  cublasCreate(&handle);
  cublasSetStream(handle, stream);
  const auto gemm = [&](const float* a, int lda, cudaDataType type) {
    const float one = 1;
    const float zero = 0;
    return cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 1, 2, &one, a, type, lda, device + 4, CUDA_R_32F, 2, &zero,
                        device + 8, CUDA_R_32F, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  };
  EXPECT_EQ(gemm(device, 1, CUDA_R_32F), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(gemm(values.data(), 2, CUDA_R_32F), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(gemm(device, 2, CUDA_R_16BF), CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(gemm(device, 2, CUDA_R_32F), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(read(8), 310);
  EXPECT_EQ(read(9), 420);
  cublasDestroy(handle);
}

}  // namespace
