#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/gpu/event.h"
#include "kernels/gpu/shapes.h"

namespace nmt::kernels::gpu {

class Queue;

// A range of an upload's 32-bit values, and where on the device they belong.
struct UploadPiece {
  std::int32_t* destination;
  int first_word;
  int words;
};

// Collects uploads in the host's memory, and sends all that have gathered as one transfer.
//
// That memory is a ring with a slot for each transfer. The host prepares the next batch while the device works on this
// one, and waits only when it is a whole ring ahead.
class Uploader {
 public:
  static constexpr std::size_t kSlots = 4;
  static constexpr std::size_t kRingBytes = kSlots * kTransferBytes;

  Uploader(Queue& queue, std::int32_t* ring);

  // `bytes` is a multiple of 4. The host's memory is free to change once it returns.
  void add(const void* host, void* device, std::size_t bytes);
  void send();

 private:
  static constexpr std::size_t kMaxPieces = 256;

  [[nodiscard]] std::int32_t* slot() const;
  [[nodiscard]] bool overlaps(const std::int32_t* destination, std::size_t words) const;

  Queue& queue_;
  std::int32_t* ring_;
  std::array<std::unique_ptr<Event>, kSlots> emptied_;  // Each passes once the device has read its slot.
  std::size_t slot_ = 0;
  std::size_t used_words_ = 0;
  std::vector<UploadPiece> pieces_;
};

}  // namespace nmt::kernels::gpu
