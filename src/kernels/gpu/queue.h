#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/gpu/event_clock.h"
#include "kernels/gpu/uploader.h"
#include "kernels/matrix.h"

namespace nmt::kernels::gpu {

// One device, and the queue that all its work goes through in order. This class keeps the uploads and the profile's
// clock in step with that work, and a module adds its driver's calls.
class Queue {
 public:
  Queue() = default;
  virtual ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  // Call it before each piece of work, which is how the clock tells work from idleness. It sends the uploads first.
  void begin_work();
  void wait();
  // Call it before the host waits in any other way, so that the wait does not count as time spent queueing.
  void pause();

  // See Uploader::add. An upload takes effect before any work that is queued later.
  void upload(const void* host, void* device, std::size_t bytes);
  void send_uploads();

  void set_profiler(profiler::Profiler* profiler);
  [[nodiscard]] profiler::Profiler* profiler() const { return profiler_; }
  [[nodiscard]] EventClock::Totals take_totals() { return clock_ ? clock_->take_totals() : EventClock::Totals{}; }

  [[nodiscard]] virtual std::byte* allocate(std::size_t bytes) = 0;
  virtual void release(std::byte* data) noexcept = 0;
  // Makes this the calling thread's device, for a driver that has such a thing.
  virtual void select() const noexcept {}

 protected:
  // The memory has room for Uploader::kRingBytes, and lives as long as the queue has work.
  void open_uploads(std::int32_t* ring) { uploader_ = std::make_unique<Uploader>(*this, ring); }
  // While the queue is recording, its work goes into a graph and does not run.
  void set_recording(bool recording) { recording_ = recording; }

 private:
  friend class EventClock;
  friend class Uploader;

  [[nodiscard]] virtual std::unique_ptr<Event> make_event(bool timed) = 0;
  // Blocks until all work has run.
  virtual void finish() = 0;
  // Queues the copies of a slot's pieces, which fill its first `words`. The rest of the slot has room for their table.
  virtual void transfer(std::int32_t* slot, std::size_t words, const std::vector<UploadPiece>& pieces) = 0;
  // These two show the profile's scopes to a vendor's own tools.
  virtual void open_range(std::string_view /*name*/) noexcept {}
  virtual void close_range() noexcept {}

  void note_work();

  bool recording_ = false;
  profiler::Profiler* profiler_ = nullptr;
  std::optional<EventClock> clock_;
  std::unique_ptr<Uploader> uploader_;
};

// Device memory that grows to the largest request. Growing drops the contents.
class DeviceBuffer {
 public:
  explicit DeviceBuffer(Queue& queue) : queue_(queue) {}
  ~DeviceBuffer() { queue_.release(data_); }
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
  Queue& queue_;
  std::byte* data_ = nullptr;
  std::size_t bytes_ = 0;
};

// Rounds up, for messages about memory.
[[nodiscard]] std::string megabytes(std::size_t bytes);

}  // namespace nmt::kernels::gpu
