#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <vector>

#include "kernels/cuda/check.h"
#include "kernels/cuda/device/launchers.h"

namespace nmt::kernels::cuda {

// Collects uploads in pinned memory, and sends all that have gathered as one transfer, which a kernel then deals out.
//
// The pinned memory is a ring with a slot for each transfer. The host prepares the next batch while the device works on
// this one, and waits only when it is a whole ring ahead.
class Uploader {
 public:
  // The uploader asks `queue` for the stream whenever it has work, and calls `before_waiting` before it blocks.
  Uploader(std::function<cudaStream_t()> queue, std::function<void()> before_waiting);

  // `bytes` is a multiple of 4. The host's memory is free to change once it returns.
  void add(const void* host, void* device, std::size_t bytes);
  void send();

 private:
  static constexpr std::size_t kSlots = 4;
  static constexpr std::size_t kMaxPieces = 256;

  [[nodiscard]] std::int32_t* slot() const;
  [[nodiscard]] bool overlaps(const std::int32_t* destination, std::size_t words) const;

  std::function<cudaStream_t()> queue_;
  std::function<void()> before_waiting_;
  Owned<std::int32_t*, cudaFreeHost> pinned_;
  Owned<std::int32_t*, cudaFree> arrived_;  // The counter lies in device memory.
  std::array<Event, kSlots> emptied_;       // Each passes once the device has read its slot.
  std::size_t slot_ = 0;
  std::size_t used_words_ = 0;
  std::vector<UploadPiece> pieces_;
};

}  // namespace nmt::kernels::cuda
