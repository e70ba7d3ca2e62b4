#pragma once

#include <array>
#include <cstddef>

#include "kernels/cuda/gpu.h"

namespace nmt::kernels::cuda {

// Copies to the device through a ring of pinned memory. A call returns at once, so the host prepares and sends the
// next batch while the device works on this one.
class Uploader {
 public:
  explicit Uploader(Gpu& gpu);
  ~Uploader();
  Uploader(const Uploader&) = delete;
  Uploader& operator=(const Uploader&) = delete;

  void upload(const void* host, void* device, std::size_t bytes);

 private:
  static constexpr std::size_t kSegments = 4;
  static constexpr std::size_t kSegmentBytes = std::size_t{4} << 20U;

  void next_segment();

  Gpu& gpu_;
  Owned<std::byte*, cudaFreeHost> pinned_;
  std::array<Event, kSegments> emptied_;  // passes once the device has read the segment
  std::size_t segment_ = 0;
  std::size_t used_ = 0;
};

}  // namespace nmt::kernels::cuda
