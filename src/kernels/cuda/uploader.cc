#include "kernels/cuda/uploader.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/cuda/shapes.h"

namespace nmt::kernels::cuda {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::int32_t);
constexpr std::size_t kSlotWords = kTransferBytes / kWordBytes;
constexpr std::size_t kPieceWords = sizeof(UploadPiece) / kWordBytes;

}  // namespace

Uploader::Uploader(std::function<cudaStream_t()> queue, std::function<void()> before_waiting)
    : queue_(std::move(queue)), before_waiting_(std::move(before_waiting)) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, kSlots * kTransferBytes), "allocate pinned memory");
  pinned_.reset(static_cast<std::int32_t*>(memory));
  check(cudaMalloc(&memory, kTransferBytes), "allocate memory for uploads");
  arrived_.reset(static_cast<std::int32_t*>(memory));
  for (Event& event : emptied_) event = make_event(cudaEventDisableTiming);
}

std::int32_t* Uploader::slot() const { return pinned_.get() + slot_ * kSlotWords; }

bool Uploader::overlaps(const std::int32_t* destination, std::size_t words) const {
  return std::ranges::any_of(pieces_, [&](const UploadPiece& piece) {
    return std::less{}(destination, piece.destination + piece.words) &&
           std::less{}(piece.destination, destination + words);
  });
}

void Uploader::add(const void* host, void* device, std::size_t bytes) {
  constexpr std::size_t kDataWords = kSlotWords - kMaxPieces * kPieceWords;  // The table of pieces follows the data.
  auto* destination = static_cast<std::int32_t*>(device);
  const std::size_t words = bytes / kWordBytes;
  if (overlaps(destination, words)) send();  // The pieces of one transfer land in no fixed order.
  for (std::size_t done = 0; done < words;) {
    if (used_words_ == kDataWords || pieces_.size() == kMaxPieces) send();
    if (pieces_.empty() && !has_passed(emptied_[slot_])) {
      before_waiting_();
      check(cudaEventSynchronize(emptied_[slot_].get()), "run its work");
    }
    const std::size_t count = std::min(words - done, kDataWords - used_words_);
    std::memcpy(slot() + used_words_, static_cast<const std::byte*>(host) + done * kWordBytes, count * kWordBytes);
    pieces_.push_back({destination + done, static_cast<int>(used_words_), static_cast<int>(count)});
    used_words_ += count;
    done += count;
  }
}

void Uploader::send() {
  if (pieces_.empty()) return;
  const std::vector<UploadPiece> pieces = std::exchange(pieces_, {});
  const std::size_t table = round_up(static_cast<int>(std::exchange(used_words_, 0)), kPieceWords);
  std::memcpy(slot() + table, pieces.data(), pieces.size() * sizeof(UploadPiece));

  cudaStream_t stream = queue_();
  const std::size_t bytes = (table + pieces.size() * kPieceWords) * kWordBytes;
  check(cudaMemcpyAsync(arrived_.get(), slot(), bytes, cudaMemcpyHostToDevice, stream), "upload");
  scatter_upload(stream, arrived_.get(), reinterpret_cast<const UploadPiece*>(arrived_.get() + table),
                 static_cast<int>(pieces.size()));
  check(cudaEventRecord(emptied_[slot_].get(), stream), "record an event");
  slot_ = (slot_ + 1) % kSlots;
}

}  // namespace nmt::kernels::cuda
