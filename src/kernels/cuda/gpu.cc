#include "kernels/cuda/gpu.h"

#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/module.h"

namespace nmt::kernels::cuda {
namespace {

std::string cuda_version(int number) {
  return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
}

std::string megabytes(std::size_t bytes) { return std::to_string((bytes + 999'999) / 1'000'000) + " MB"; }

}  // namespace

int count_devices() {
  int count = 0;  // A failed call leaves it unwritten.
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return count;
  if (status == cudaSuccess || status == cudaErrorNoDevice) {
    throw GpuUnavailable("the NVIDIA driver finds no GPU (CUDA_VISIBLE_DEVICES can hide them)");
  }
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) throw GpuUnavailable("the NVIDIA driver is not installed (libcuda.so.1 is missing)");
  if (status == cudaErrorInsufficientDriver) {
    throw GpuUnavailable("the NVIDIA driver supports CUDA " + cuda_version(driver) + ", but the module needs " +
                         cuda_version(CUDART_VERSION));
  }
  throw GpuUnavailable(std::string("the NVIDIA driver does not work: ") + cudaGetErrorString(status));
}

std::map<std::string, std::string> cuda_versions() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "give the driver's version");
  return {{"CUDA", cuda_version(CUDART_VERSION)}, {"CUDA driver", cuda_version(driver)}};
}

Gpu::Gpu(int device) : device_(device) {
  const int count = count_devices();
  const std::string number = std::to_string(device + 1);
  if (device >= count)
    throw GpuUnavailable("there is no GPU " + number + ": the driver finds " + std::to_string(count));
  if (const cudaError_t status = cudaSetDevice(device); status != cudaSuccess) {
    throw GpuUnavailable("GPU " + number + " cannot be opened: " + cudaGetErrorString(status));
  }
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "describe the GPU");
  architecture_ = properties.major * 10 + properties.minor;
  name_ = "GPU " + number + " (" + properties.name + ", sm_" + std::to_string(architecture_) + ")";

  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  stream_.reset(stream);
  if (const cudaError_t status = try_empty_kernel(stream); status != cudaSuccess) {
    throw GpuUnavailable("the module's code does not run on " + name_ + ": " + cudaGetErrorString(status) +
                         ". Build it with 'make gpu ARCHITECTURES=" + std::to_string(architecture_) + "'");
  }
  uploader_ = std::make_unique<Uploader>([this] { return begin_work(); }, [this] { pause(); });
}

Gpu::~Gpu() {
  select();
  if (profiler_ != nullptr) profiler_->set_clock(nullptr);
  cudaStreamSynchronize(stream());
}

cudaStream_t Gpu::queue() {
  send_uploads();
  return begin_work();
}

cudaStream_t Gpu::begin_work() {
  if (clock_ && !capturing_) clock_->work_begins();
  return stream();
}

void Gpu::pause() {
  if (clock_) clock_->work_pauses();
}

void Gpu::wait() {
  send_uploads();
  pause();
  check(cudaStreamSynchronize(stream()), "run its work");
}

void Gpu::upload(const void* host, void* device, std::size_t bytes) {
  if (capturing_) throw std::logic_error("a time loop's body may not upload");
  select();
  uploader_->add(host, device, bytes);
}

void Gpu::send_uploads() {
  select();
  uploader_->send();
}

void Gpu::begin_capture() {
  send_uploads();
  pause();
  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal), "begin a graph");
  capturing_ = true;
}

cudaError_t Gpu::end_capture(cudaGraph_t* graph) noexcept {
  capturing_ = false;
  return cudaStreamEndCapture(stream(), graph);
}

std::byte* Gpu::allocate(std::size_t bytes) {
  select();
  void* data = nullptr;
  const cudaError_t status = cudaMalloc(&data, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    std::size_t free = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&free, &total);
    throw OutOfMemory("out of GPU memory: another " + megabytes(bytes) + " are needed, and " + megabytes(free) +
                      " of " + megabytes(total) + " are free");
  }
  check(status, "allocate memory");
  return static_cast<std::byte*>(data);
}

void Gpu::release(std::byte* data) noexcept {
  if (data == nullptr) return;
  try {
    wait();                              // Queued work and unsent uploads may still use it.
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a failed device fails the next call too
  }
  cudaFree(data);
  ++memory_generation_;
}

void Gpu::set_profiler(profiler::Profiler* profiler) {
  select();
  if (profiler_ != nullptr) profiler_->set_clock(nullptr);
  clock_.reset();
  profiler_ = profiler;
  if (profiler_ != nullptr) profiler_->set_clock(&clock_.emplace(device_, stream(), *profiler));
}

std::byte* DeviceBuffer::reserve(std::size_t bytes) {
  if (bytes <= bytes_) return data_;
  gpu_.release(std::exchange(data_, nullptr));
  bytes_ = 0;
  data_ = gpu_.allocate(bytes);
  bytes_ = bytes;
  return data_;
}

}  // namespace nmt::kernels::cuda
