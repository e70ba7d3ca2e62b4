#include "kernels/gpu/queue.h"

#include <utility>

namespace nmt::kernels::gpu {

Queue::~Queue() {
  if (profiler_ != nullptr) profiler_->set_clock(nullptr);
}

void Queue::begin_work() {
  send_uploads();
  note_work();
}

void Queue::note_work() {
  if (clock_ && !recording_) clock_->work_begins();
}

void Queue::pause() {
  if (clock_) clock_->work_pauses();
}

void Queue::wait() {
  send_uploads();
  pause();
  finish();
}

void Queue::upload(const void* host, void* device, std::size_t bytes) {
  if (recording_) throw std::logic_error("a time loop's body may not upload");
  select();
  uploader_->add(host, device, bytes);
}

void Queue::send_uploads() {
  select();
  uploader_->send();
}

void Queue::set_profiler(profiler::Profiler* profiler) {
  select();
  if (profiler_ != nullptr) profiler_->set_clock(nullptr);
  clock_.reset();
  profiler_ = profiler;
  if (profiler_ != nullptr) profiler_->set_clock(&clock_.emplace(*this, *profiler));
}

std::byte* DeviceBuffer::reserve(std::size_t bytes) {
  if (bytes <= bytes_) return data_;
  queue_.release(std::exchange(data_, nullptr));
  bytes_ = 0;
  data_ = queue_.allocate(bytes);
  bytes_ = bytes;
  return data_;
}

std::string megabytes(std::size_t bytes) { return std::to_string((bytes + 999'999) / 1'000'000) + " MB"; }

}  // namespace nmt::kernels::gpu
