#include "emulation/fiber.h"

#include <sanitizer/common_interface_defs.h>
#include <ucontext.h>

namespace emulation {
namespace {

// AddressSanitizer must be told of each change of stack.
#ifdef __SANITIZE_ADDRESS__
constexpr auto kBeginSwitch = __sanitizer_start_switch_fiber;
constexpr auto kEndSwitch = __sanitizer_finish_switch_fiber;
#else
constexpr auto kBeginSwitch = [](void**, const void*, std::size_t) {};
constexpr auto kEndSwitch = [](void*, const void**, std::size_t*) {};
#endif

Fiber* starting = nullptr;

// Apart, because a function may not hold both ends of a built-in jump.
[[gnu::noinline, gnu::no_sanitize_address]] void jump(void** target) { __builtin_longjmp(target, 1); }

}  // namespace

Fiber::Fiber(void (*body)(Fiber&)) : body_(body), stack_(std::size_t{64} << 10U) {}

[[gnu::noinline, gnu::no_sanitize_address]] void Fiber::switch_to(Jump& from, Jump* to) {
  if (__builtin_setjmp(from.data()) != 0) return;
  if (to != nullptr) jump(to->data());
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = starting->stack_.data();
  context.uc_stack.ss_size = starting->stack_.size();
  makecontext(&context, enter, 0);
  setcontext(&context);
}

void Fiber::enter() {
  Fiber& self = *starting;
  kEndSwitch(nullptr, &self.outer_stack_, &self.outer_stack_bytes_);
  self.started_ = true;
  self.body_(self);
}

void Fiber::resume() {
  void* saved = nullptr;
  starting = this;
  kBeginSwitch(&saved, stack_.data(), stack_.size());
  switch_to(outside_, started_ ? &inside_ : nullptr);
  kEndSwitch(saved, nullptr, nullptr);
}

void Fiber::yield() {
  void* saved = nullptr;
  kBeginSwitch(&saved, outer_stack_, outer_stack_bytes_);
  switch_to(inside_, &outside_);
  kEndSwitch(saved, &outer_stack_, &outer_stack_bytes_);
}

}  // namespace emulation
