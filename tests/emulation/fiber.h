#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace emulation {

// A stack of its own for one GPU thread, so that it can stop at a barrier. swapcontext would make a system call at
// every switch, so switches are built-in jumps.
class Fiber {
 public:
  // `body` never returns. It calls `yield`.
  explicit Fiber(void (*body)(Fiber&));

  void resume();
  void yield();

 private:
  using Jump = std::array<void*, 5>;  // for __builtin_setjmp

  static void enter();
  // With no `to`, it starts the fiber that is being resumed.
  static void switch_to(Jump& from, Jump* to);

  void (*body_)(Fiber&);
  std::vector<char> stack_;
  bool started_ = false;
  Jump inside_{};
  Jump outside_{};
  const void* outer_stack_ = nullptr;
  std::size_t outer_stack_bytes_ = 0;
};

}  // namespace emulation
