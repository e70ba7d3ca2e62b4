#include "kernels/gpu/uploader.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "kernels/gpu/queue.h"

namespace nmt::kernels::gpu {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::int32_t);
constexpr std::size_t kSlotWords = kTransferBytes / kWordBytes;
constexpr std::size_t kPieceWords = sizeof(UploadPiece) / kWordBytes;

}  // namespace

Uploader::Uploader(Queue& queue, std::int32_t* ring) : queue_(queue), ring_(ring) {
  for (std::unique_ptr<Event>& event : emptied_) event = queue.make_event(/*timed=*/false);
}

std::int32_t* Uploader::slot() const { return ring_ + slot_ * kSlotWords; }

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
    if (pieces_.empty() && !emptied_[slot_]->has_passed()) {
      queue_.pause();
      emptied_[slot_]->wait();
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
  const std::size_t words = std::exchange(used_words_, 0);
  queue_.note_work();
  queue_.transfer(slot(), words, pieces);
  emptied_[slot_]->record();
  slot_ = (slot_ + 1) % kSlots;
}

}  // namespace nmt::kernels::gpu
