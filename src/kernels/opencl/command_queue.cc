#include "kernels/opencl/command_queue.h"

#include <algorithm>

#include "kernels/gpu/constants.h"
#include "kernels/opencl/host_process.h"

namespace nmt::kernels::opencl {
namespace {

// The offsets have room for the largest buffer, and for a view that starts just past its end.
constexpr unsigned kOffsetBits = 34;

// With a kernel, a marker is one launch of that.
class Marker final : public gpu::Event {
 public:
  Marker(cl::CommandQueue queue, cl::Kernel kernel, std::size_t group_size)
      : queue_(std::move(queue)), kernel_(std::move(kernel)), group_size_(group_size) {}

  // A driver need not start on any command before a flush, and then the event would never pass.
  void record() override {
    check(kernel_() == nullptr
              ? queue_.enqueueMarkerWithWaitList(nullptr, &event_)
              : queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, group_size_, group_size_, nullptr, &event_),
          "record an event");
    check(queue_.flush(), "start its work");
  }

  [[nodiscard]] bool has_passed() const override {
    if (event_() == nullptr) return true;
    const cl_int state = event_.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
    check(std::min(state, CL_SUCCESS), "run its work");  // A negative state is the command's error.
    return state == CL_COMPLETE;
  }

  void wait() const override { check(event_.wait(), "run its work"); }

  [[nodiscard]] double seconds_since(const gpu::Event& earlier) const override {
    const auto nanoseconds = static_cast<std::int64_t>(time() - static_cast<const Marker&>(earlier).time());
    return profiler::to_seconds(static_cast<double>(std::max<std::int64_t>(nanoseconds, 0)));
  }

 private:
  [[nodiscard]] cl_ulong time() const {
    return checked("time an event",
                   [&](cl_int* status) { return event_.getProfilingInfo<CL_PROFILING_COMMAND_END>(status); });
  }

  cl::CommandQueue queue_;
  cl::Kernel kernel_;
  std::size_t group_size_;
  cl::Event event_;
};

// OpenCL 1.2 promises the times of kernels and transfers. Those of markers cost no launch, but must lie on the same
// clock.
bool times_its_markers(const cl::CommandQueue& queue, const cl::Kernel& empty, std::size_t group_size) {
  std::array<cl::Event, 3> events;
  queue.enqueueNDRangeKernel(empty, cl::NullRange, group_size, group_size, nullptr, &events.at(0));
  queue.enqueueMarkerWithWaitList(nullptr, &events.at(1));
  queue.enqueueNDRangeKernel(empty, cl::NullRange, group_size, group_size, nullptr, &events.at(2));
  check(queue.finish(), "run its work");
  return std::ranges::is_sorted(events, {}, [](const cl::Event& event) {
    cl_ulong time = 0;  // A failed query leaves it so.
    event.getProfilingInfo(CL_PROFILING_COMMAND_END, &time);
    return time;
  });
}

// A matrix as the calls for rectangles take it, in bytes and rows.
struct Rectangle {
  Rectangle(Matrix matrix, std::size_t offset)
      : pitch(matrix.pitch * sizeof(float)),
        origin{offset % pitch, offset / pitch, 0},
        region{matrix.cols * sizeof(float), static_cast<std::size_t>(matrix.rows), 1} {}

  std::size_t pitch;
  std::array<std::size_t, 3> origin;
  std::array<std::size_t, 3> region;
  std::array<std::size_t, 3> host_origin{};
};

bool is_dense(Matrix matrix) { return matrix.rows == 1 || matrix.pitch == matrix.cols; }

}  // namespace

CommandQueue::CommandQueue(Device& device)
    : device_(device), queue_(checked("create a queue", [&](cl_int* status) {
        return cl::CommandQueue(device.context, device.handle, CL_QUEUE_PROFILING_ENABLE, status);
      })) {
  times_markers_ = times_its_markers(queue_, kernel("empty"), device.group_size);
  open_uploads(upload_ring_.reserve<std::int32_t>(gpu::Uploader::kRingBytes / sizeof(std::int32_t)));
}

CommandQueue::~CommandQueue() { queue_.finish(); }

std::byte* CommandQueue::allocate(std::size_t bytes) {
  const auto shortage = [&](const std::string& what) {
    return OutOfMemory("out of memory on " + device_.name + ": " + what);
  };
  if (bytes > device_.largest_buffer) {
    throw shortage("one matrix needs " + gpu::megabytes(bytes) + ", and a buffer holds at most " +
                   gpu::megabytes(device_.largest_buffer));
  }
  // OpenCL cannot tell what is free, and a driver may grant more than it has.
  if (const std::size_t used = device_.used_bytes; used + bytes > device_.memory_bytes) {
    throw shortage("another " + gpu::megabytes(bytes) + " are needed, and " + gpu::megabytes(used) + " of " +
                   gpu::megabytes(device_.memory_bytes) + " are taken");
  }
  const cl::Buffer buffer = checked("allocate memory", [&](cl_int* status) {
    return cl::Buffer(device_.context, CL_MEM_READ_WRITE, bytes, nullptr, status);
  });
  allocations_.emplace(++last_number_, Allocation{buffer, bytes});
  device_.used_bytes += bytes;
  return reinterpret_cast<std::byte*>(last_number_ << kOffsetBits);  // NOLINT(*-int-to-ptr)
}

// The driver keeps a buffer until the commands that use it have run.
void CommandQueue::release(std::byte* data) noexcept {
  if (data == nullptr) return;
  try {
    send_uploads();
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a failed device fails the next call too
  }
  device_.used_bytes -= allocations_.extract(reinterpret_cast<std::uintptr_t>(data) >> kOffsetBits).mapped().bytes;
}

CommandQueue::Place CommandQueue::place_of(const void* address) const {
  if (address == nullptr) return {};
  const auto bits = reinterpret_cast<std::uintptr_t>(address);
  return {allocations_.at(bits >> kOffsetBits).buffer(), bits % (std::uintptr_t{1} << kOffsetBits)};
}

void CommandQueue::start_write(const void* host, Matrix destination) {
  if (destination.size() == 0) return;
  begin_work();
  const auto [buffer, offset] = place_of(destination.data);
  const Rectangle box(destination, offset);
  check(is_dense(destination)
            ? clEnqueueWriteBuffer(handle(), buffer, CL_FALSE, offset, destination.size() * sizeof(float), host, 0,
                                   nullptr, nullptr)
            : clEnqueueWriteBufferRect(handle(), buffer, CL_FALSE, box.origin.data(), box.host_origin.data(),
                                       box.region.data(), box.pitch, 0, 0, 0, host, 0, nullptr, nullptr),
        "upload");
}

void CommandQueue::start_read(Matrix source, void* host) {
  if (source.size() == 0) return;
  begin_work();
  const auto [buffer, offset] = place_of(source.data);
  const Rectangle box(source, offset);
  const cl_int status =
      is_dense(source) ? clEnqueueReadBuffer(handle(), buffer, CL_FALSE, offset, source.size() * sizeof(float), host, 0,
                                             nullptr, nullptr)
                       : clEnqueueReadBufferRect(handle(), buffer, CL_FALSE, box.origin.data(), box.host_origin.data(),
                                                 box.region.data(), box.pitch, 0, 0, 0, host, 0, nullptr, nullptr);
  if (status != CL_SUCCESS) queue_.finish();  // Earlier reads must not land in arrays that the error frees.
  check(status, "download");
}

std::unique_ptr<gpu::Event> CommandQueue::make_event(bool timed) {
  return std::make_unique<Marker>(queue_, timed && !times_markers_ ? kernel("empty") : cl::Kernel(),
                                  device_.group_size);
}

void CommandQueue::transfer(std::int32_t* slot, std::size_t /*words*/, const std::vector<gpu::UploadPiece>& pieces) {
  refuse_forked_child();  // Every search and every batch begins with an upload.
  for (const gpu::UploadPiece& piece : pieces) {
    const auto [buffer, offset] = place_of(piece.destination);
    check(clEnqueueWriteBuffer(handle(), buffer, CL_FALSE, offset, piece.words * sizeof(std::int32_t),
                               slot + piece.first_word, 0, nullptr, nullptr),
          "upload");
  }
}

cl::Kernel& CommandQueue::kernel(std::string_view name) {
  cl::Kernel& found = kernels_[name];
  if (found() != nullptr) return found;
  return found = checked("load a kernel", [&](cl_int* status) {
           return cl::Kernel(device_.program, std::string(name).c_str(), status);
         });
}

void CommandQueue::enqueue(const cl::Kernel& kernel, std::size_t groups) {
  begin_work();
  const std::size_t size = device_.group_size;
  check(queue_.enqueueNDRangeKernel(kernel, cl::NullRange, groups * size, size), "launch a kernel");
  // A flush costs more than a launch, but without any the device would idle while the host queues a batch.
  constexpr int kLaunchesBetweenFlushes = 16;
  if (++unflushed_ < kLaunchesBetweenFlushes) return;
  unflushed_ = 0;
  check(queue_.flush(), "start its work");
}

void CommandQueue::pass(NextArgument& next, Matrix matrix) const {
  pass(next, matrix.data);
  const int offset = matrix.present() ? static_cast<int>(place_of(matrix.data).values()) : -1;
  pass(next, cl_int4{{offset, static_cast<int>(matrix.pitch), matrix.rows, matrix.cols}});
}

void CommandQueue::pass(NextArgument& next, Indices indices) const {
  pass(next, indices.data);
  pass(next, cl_int2{{indices.present() ? static_cast<int>(place_of(indices.data).values()) : -1, indices.size}});
}

void CommandQueue::pass(NextArgument& next, const Dropout& mask) const {
  pass(next, mask.keys);
  pass(next, gpu::mask_rule(mask));
}

void CommandQueue::pass(NextArgument& next, const Dropped& dropped) const {
  pass(next, dropped.values);
  pass(next, dropped.mask);
}

void CommandQueue::pass(NextArgument& next, const Spans& spans) const {
  pass(next, spans.first);
  pass(next, spans.length);
}

void CommandQueue::pass(NextArgument& next, const RowMove& move) const {
  pass(next, move.source);
  pass(next, move.rows);
  pass(next, move.output);
  pass(next, move.write);
}

}  // namespace nmt::kernels::opencl
