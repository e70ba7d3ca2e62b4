#pragma once

#include "kernels/opencl/command_queue.h"

namespace nmt::kernels::opencl {

// One of the structs of device/state.h in the device's memory. It starts as zeros.
template <class Value>
class DeviceValue {
 public:
  explicit DeviceValue(CommandQueue& queue) : queue_(queue), memory_(queue) {
    memory_.reserve(sizeof(Value));
    set({});
  }

  [[nodiscard]] Value* address() const { return memory_.data<Value>(); }
  void set(const Value& value) { queue_.upload(&value, address(), sizeof(Value)); }

  [[nodiscard]] Value get() {
    Value value{};
    queue_.start_read(memory_.matrix(1, sizeof(Value) / sizeof(float)), &value);
    queue_.wait();
    return value;
  }

 private:
  CommandQueue& queue_;
  gpu::DeviceBuffer memory_;
};

}  // namespace nmt::kernels::opencl
