#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "kernels/cuda/check.h"
#include "kernels/cuda/event_clock.h"
#include "kernels/cuda/uploader.h"
#include "kernels/matrix.h"

namespace nmt::kernels::cuda {

// Throws GpuUnavailable if there is no driver or no device.
[[nodiscard]] int count_devices();

// Returns the versions of the runtime and of the driver, by name.
[[nodiscard]] std::map<std::string, std::string> cuda_versions();

// One device, and the stream that all work goes through.
class Gpu {
 public:
  explicit Gpu(int device);
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int architecture() const { return architecture_; }  // sm_90 gives 90.

  // CUDA keeps a current device for each thread, and a caller may use several threads or several GPUs. So every
  // function here selects the device first, and so must any code that calls CUDA without one of them.
  void select() const noexcept { cudaSetDevice(device_); }

  // Call it for each piece of work, which is how the clock tells work from idleness. It sends the uploads first.
  cudaStream_t queue();
  // Use this only to set up a library's handle. Work goes through `queue`.
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  void wait();
  // Call it before the host waits in any other way, so that the wait does not count as time spent queueing.
  void pause();

  // See Uploader::add. It takes effect before any work that is queued later.
  void upload(const void* host, void* device, std::size_t bytes);
  void send_uploads();

  // Between these, queued work is recorded and not run. The caller owns the graph, which is null after a failure.
  void begin_capture();
  cudaError_t end_capture(cudaGraph_t* graph) noexcept;

  [[nodiscard]] std::byte* allocate(std::size_t bytes);
  void release(std::byte* data) noexcept;
  // Changes whenever memory is released, which may leave a graph with stale addresses.
  [[nodiscard]] std::int64_t memory_generation() const { return memory_generation_; }

  void set_profiler(profiler::Profiler* profiler);
  [[nodiscard]] profiler::Profiler* profiler() const { return profiler_; }
  [[nodiscard]] EventClock::Totals take_totals() { return clock_ ? clock_->take_totals() : EventClock::Totals{}; }

 private:
  cudaStream_t begin_work();

  int device_;
  std::string name_;
  int architecture_ = 0;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  bool capturing_ = false;
  std::int64_t memory_generation_ = 0;
  profiler::Profiler* profiler_ = nullptr;
  std::optional<EventClock> clock_;
  std::unique_ptr<Uploader> uploader_;
};

// Device memory that grows to the largest request. Growing drops the contents.
class DeviceBuffer {
 public:
  explicit DeviceBuffer(Gpu& gpu) : gpu_(gpu) {}
  ~DeviceBuffer() { gpu_.release(data_); }
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;

  std::byte* reserve(std::size_t bytes);

  // Returns a dense matrix over the buffer.
  Matrix matrix(int rows, int cols, int element_bytes = sizeof(float)) {
    return {reserve(static_cast<std::size_t>(rows) * cols * element_bytes), rows, cols, cols, element_bytes};
  }

  template <typename T = std::byte>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(data_);
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  Gpu& gpu_;
  std::byte* data_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace nmt::kernels::cuda
