#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <type_traits>
#include <unordered_map>

#include "kernels/gpu/queue.h"
#include "kernels/opencl/device.h"
#include "kernels/operations.h"

namespace nmt::kernels::opencl {

// A command queue on a device, with the buffers and the kernels that its commands use.
//
// A buffer of OpenCL 1.2 has no address, but the model slices its matrices by pointers. So each buffer gets a made-up
// one that nothing may read, in which the upper bits are its number and the lower ones an offset.
class CommandQueue final : public gpu::Queue {
 public:
  struct Place {
    cl_mem buffer = nullptr;
    std::size_t bytes = 0;  // The address lies this far into the buffer.

    [[nodiscard]] std::size_t values() const { return bytes / sizeof(float); }
  };

  explicit CommandQueue(Device& device);
  ~CommandQueue() override;

  [[nodiscard]] const Device& device() const { return device_; }
  // Call begin_work before anything is queued on it.
  [[nodiscard]] cl_command_queue handle() const { return queue_(); }

  [[nodiscard]] std::byte* allocate(std::size_t bytes) override;
  void release(std::byte* data) noexcept override;
  [[nodiscard]] Place place_of(const void* address) const;

  // The host's dense array must stay as it is, and unread, until `wait` has returned.
  void start_write(const void* host, Matrix destination);
  void start_read(Matrix source, void* host);

  // Queues so many work groups of the kernel of that name, which must be a literal. device/views.cl shows what a view
  // becomes. A pointer must be the start of an allocation.
  template <class... Arguments>
  void launch(std::string_view name, std::size_t groups, const Arguments&... arguments) {
    if (groups == 0) return;
    NextArgument next{kernel(name)};
    (pass(next, arguments), ...);
    enqueue(next.kernel, groups);
  }

  // Counts the groups that give each element a work item, and those that give each strip of columns a group.
  [[nodiscard]] std::size_t groups_for(std::size_t elements) const {
    return (elements + device_.group_size - 1) / device_.group_size;
  }
  [[nodiscard]] std::size_t strips_for(int cols) const { return divide_up(cols, device_.strip_size); }

 private:
  struct Allocation {
    cl::Buffer buffer;
    std::size_t bytes;
  };

  struct NextArgument {
    cl::Kernel& kernel;
    cl_uint index = 0;

    void set(const void* value, std::size_t bytes) { check(kernel.setArg(index++, bytes, value), "pass an argument"); }
  };

  [[nodiscard]] std::unique_ptr<gpu::Event> make_event(bool timed) override;
  void finish() override { check(queue_.finish(), "run its work"); }
  void transfer(std::int32_t* slot, std::size_t words, const std::vector<gpu::UploadPiece>& pieces) override;

  [[nodiscard]] cl::Kernel& kernel(std::string_view name);
  void enqueue(const cl::Kernel& kernel, std::size_t groups);

  void pass(NextArgument& next, Matrix matrix) const;
  void pass(NextArgument& next, Indices indices) const;
  void pass(NextArgument& next, const Dropout& mask) const;
  void pass(NextArgument& next, const Dropped& dropped) const;
  void pass(NextArgument& next, const Spans& spans) const;
  void pass(NextArgument& next, const RowMove& move) const;

  template <class Value>
  void pass(NextArgument& next, const Value& value) const {
    if constexpr (std::is_pointer_v<Value>) {
      const Place place = place_of(value);
      next.set(static_cast<const void*>(&place.buffer), sizeof(cl_mem));
    } else if constexpr (std::is_same_v<Value, Write>) {
      pass(next, value == Write::add);
    } else if constexpr (std::is_same_v<Value, bool>) {
      pass(next, static_cast<int>(value));
    } else if constexpr (std::is_same_v<Value, double>) {
      pass(next, static_cast<float>(value));
    } else {
      next.set(&value, sizeof(value));
    }
  }

  Device& device_;
  cl::CommandQueue queue_;
  Scratch upload_ring_;
  std::unordered_map<std::uintptr_t, Allocation> allocations_;  // by number
  std::uintptr_t last_number_ = 0;
  std::map<std::string_view, cl::Kernel> kernels_;
  int unflushed_ = 0;
  bool times_markers_ = true;
};

}  // namespace nmt::kernels::opencl
