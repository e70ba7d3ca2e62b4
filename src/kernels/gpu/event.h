#pragma once

namespace nmt::kernels::gpu {

// A place in a device's queue, which can be recorded again and again. One that was never recorded has passed.
class Event {
 public:
  virtual ~Event() = default;

  virtual void record() = 0;
  [[nodiscard]] virtual bool has_passed() const = 0;
  virtual void wait() const = 0;
  // Both events must be timed ones of one queue, and must have passed.
  [[nodiscard]] virtual double seconds_since(const Event& earlier) const = 0;
};

}  // namespace nmt::kernels::gpu
