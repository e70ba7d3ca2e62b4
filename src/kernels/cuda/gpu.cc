#include "kernels/cuda/gpu.h"

#include <nvtx3/nvToolsExt.h>

#include <array>
#include <cstring>

#include "kernels/cuda/device/launchers.h"

namespace nmt::kernels::cuda {
namespace {

std::string cuda_version(int number) {
  return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
}

class StreamEvent final : public gpu::Event {
 public:
  StreamEvent(const Gpu& gpu, unsigned flags) : gpu_(gpu), event_(make_event(flags)) {}

  void record() override {
    gpu_.select();
    check(cudaEventRecord(event_.get(), gpu_.stream()), "record an event");
  }

  [[nodiscard]] bool has_passed() const override {
    const cudaError_t status = cudaEventQuery(event_.get());
    if (status != cudaErrorNotReady) check(status, "run its work");
    return status == cudaSuccess;
  }

  void wait() const override { check(cudaEventSynchronize(event_.get()), "run its work"); }

  [[nodiscard]] double seconds_since(const gpu::Event& earlier) const override {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, static_cast<const StreamEvent&>(earlier).event_.get(), event_.get()),
          "time an event");
    return milliseconds / 1e3;
  }

 private:
  const Gpu& gpu_;
  cuda::Event event_;
};

int count_devices() {
  int count = 0;  // A failed call leaves it unwritten.
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return count;
  if (status == cudaSuccess || status == cudaErrorNoDevice) {
    throw DeviceUnavailable("the NVIDIA driver finds no GPU (CUDA_VISIBLE_DEVICES can hide them)");
  }
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) throw DeviceUnavailable("the NVIDIA driver is not installed (libcuda.so.1 is missing)");
  if (status == cudaErrorInsufficientDriver) {
    throw DeviceUnavailable("the NVIDIA driver supports CUDA " + cuda_version(driver) + ", but the module needs " +
                            cuda_version(CUDART_VERSION));
  }
  throw DeviceUnavailable(std::string("the NVIDIA driver does not work: ") + cudaGetErrorString(status));
}

}  // namespace

std::vector<ListedDevice> list_devices() {
  std::vector<ListedDevice> devices;
  for (int number = 1, count = count_devices(); number <= count; ++number)
    devices.push_back({"GPU " + std::to_string(number)});
  return devices;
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
    throw DeviceUnavailable("there is no GPU " + number + ": the driver finds " + std::to_string(count));
  if (const cudaError_t status = cudaSetDevice(device); status != cudaSuccess) {
    throw DeviceUnavailable("GPU " + number + " cannot be opened: " + cudaGetErrorString(status));
  }
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "describe the GPU");
  architecture_ = properties.major * 10 + properties.minor;
  name_ = "GPU " + number + " (" + properties.name + ", sm_" + std::to_string(architecture_) + ")";

  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  stream_.reset(stream);
  if (const cudaError_t status = try_empty_kernel(stream); status != cudaSuccess) {
    throw DeviceUnavailable("the module's code does not run on " + name_ + ": " + cudaGetErrorString(status) +
                            ". Build it with 'make gpu ARCHITECTURES=" + std::to_string(architecture_) + "'");
  }
  void* memory = nullptr;
  check(cudaMallocHost(&memory, gpu::Uploader::kRingBytes), "allocate pinned memory");
  pinned_.reset(static_cast<std::int32_t*>(memory));
  check(cudaMalloc(&memory, gpu::kTransferBytes), "allocate memory for uploads");
  arrived_.reset(static_cast<std::int32_t*>(memory));
  open_uploads(pinned_.get());
}

Gpu::~Gpu() {
  select();
  cudaStreamSynchronize(stream());
}

cudaStream_t Gpu::queue() {
  begin_work();
  return stream();
}

std::unique_ptr<gpu::Event> Gpu::make_event(bool timed) {
  return std::make_unique<StreamEvent>(*this, timed ? cudaEventDefault : cudaEventDisableTiming);
}

void Gpu::transfer(std::int32_t* slot, std::size_t words, const std::vector<gpu::UploadPiece>& pieces) {
  const int table = round_up(static_cast<int>(words), sizeof(gpu::UploadPiece) / sizeof(std::int32_t));
  const std::size_t table_bytes = pieces.size() * sizeof(gpu::UploadPiece);
  std::memcpy(slot + table, pieces.data(), table_bytes);
  check(cudaMemcpyAsync(arrived_.get(), slot, table * sizeof(std::int32_t) + table_bytes, cudaMemcpyHostToDevice,
                        stream()),
        "upload");
  scatter_upload(stream(), arrived_.get(), reinterpret_cast<const gpu::UploadPiece*>(arrived_.get() + table),
                 static_cast<int>(pieces.size()));
}

void Gpu::open_range(std::string_view name) noexcept {
  std::array<char, 64> terminated{};
  name.copy(terminated.data(), terminated.size() - 1);
  nvtxRangePushA(terminated.data());
}

void Gpu::close_range() noexcept { nvtxRangePop(); }

void Gpu::begin_capture() {
  send_uploads();
  pause();
  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal), "begin a graph");
  set_recording(true);
}

cudaError_t Gpu::end_capture(cudaGraph_t* graph) noexcept {
  set_recording(false);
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
    throw OutOfMemory("out of GPU memory: another " + gpu::megabytes(bytes) + " are needed, and " +
                      gpu::megabytes(free) + " of " + gpu::megabytes(total) + " are free");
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

}  // namespace nmt::kernels::cuda
