#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "kernels/cuda/check.h"
#include "kernels/gpu/module.h"
#include "kernels/gpu/queue.h"

namespace nmt::kernels::cuda {

using gpu::DeviceBuffer;

// Throws DeviceUnavailable if there is no driver or no device.
[[nodiscard]] std::vector<ListedDevice> list_devices();

// Returns the versions of the runtime and of the driver, by name.
[[nodiscard]] std::map<std::string, std::string> cuda_versions();

// One device, and the stream that all work goes through. Each scope of the profile gets an NVTX range.
class Gpu final : public gpu::Queue {
 public:
  explicit Gpu(int device);
  ~Gpu() override;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int architecture() const { return architecture_; }  // sm_90 gives 90.

  // CUDA keeps a current device for each thread, and a caller may use several threads or several GPUs. So every
  // function here selects the device first, and so must any code that calls CUDA without one of them.
  void select() const noexcept override { cudaSetDevice(device_); }

  // Begins a piece of work, and returns the stream for it.
  cudaStream_t queue();
  // Use this only to set up a library's handle. Work goes through `queue`.
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  // Between these, queued work is recorded and not run. The caller owns the graph, which is null after a failure.
  void begin_capture();
  cudaError_t end_capture(cudaGraph_t* graph) noexcept;

  [[nodiscard]] std::byte* allocate(std::size_t bytes) override;
  void release(std::byte* data) noexcept override;
  // Changes whenever memory is released, which may leave a graph with stale addresses.
  [[nodiscard]] std::int64_t memory_generation() const { return memory_generation_; }

 private:
  [[nodiscard]] std::unique_ptr<gpu::Event> make_event(bool timed) override;
  void finish() override { check(cudaStreamSynchronize(stream()), "run its work"); }
  void transfer(std::int32_t* slot, std::size_t words, const std::vector<gpu::UploadPiece>& pieces) override;
  void open_range(std::string_view name) noexcept override;
  void close_range() noexcept override;

  int device_;
  std::string name_;
  int architecture_ = 0;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  std::int64_t memory_generation_ = 0;
  Owned<std::int32_t*, cudaFreeHost> pinned_;
  Owned<std::int32_t*, cudaFree> arrived_;  // A transfer lands here, and a kernel deals it out.
};

}  // namespace nmt::kernels::cuda
