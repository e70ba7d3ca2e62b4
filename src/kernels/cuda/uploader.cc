#include "kernels/cuda/uploader.h"

#include <algorithm>
#include <cstring>

namespace nmt::kernels::cuda {

Uploader::Uploader(Gpu& gpu) : gpu_(gpu) {
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, kSegments * kSegmentBytes), "allocate pinned memory");
  pinned_.reset(static_cast<std::byte*>(pinned));
  for (Event& event : emptied_) event = make_event(cudaEventDisableTiming);
}

Uploader::~Uploader() { cudaStreamSynchronize(gpu_.stream()); }

void Uploader::upload(const void* host, void* device, std::size_t bytes) {
  constexpr std::size_t kAlignment = 256;
  for (std::size_t done = 0; done < bytes;) {
    if (used_ == kSegmentBytes) next_segment();
    const std::size_t piece = std::min(bytes - done, kSegmentBytes - used_);
    std::byte* staged = pinned_.get() + segment_ * kSegmentBytes + used_;
    std::memcpy(staged, static_cast<const std::byte*>(host) + done, piece);
    check(cudaMemcpyAsync(static_cast<std::byte*>(device) + done, staged, piece, cudaMemcpyHostToDevice, gpu_.queue()),
          "upload");
    used_ += (piece + kAlignment - 1) / kAlignment * kAlignment;
    done += piece;
  }
}

// It waits only if the host is a whole ring ahead of the device.
void Uploader::next_segment() {
  check(cudaEventRecord(emptied_[segment_].get(), gpu_.stream()), "record an event");
  segment_ = (segment_ + 1) % kSegments;
  used_ = 0;
  if (!has_passed(emptied_[segment_])) check(cudaEventSynchronize(emptied_[segment_].get()), "run its work");
}

}  // namespace nmt::kernels::cuda
