// What the floating-point and the integer GEMM share. Highway includes this file once per instruction set.
#if defined(NMT_KERNELS_CPU_SIMD_MICRO_KERNEL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NMT_KERNELS_CPU_SIMD_MICRO_KERNEL_INL_H
#undef NMT_KERNELS_CPU_SIMD_MICRO_KERNEL_INL_H
#else
#define NMT_KERNELS_CPU_SIMD_MICRO_KERNEL_INL_H
#endif

#include <array>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

// A micro-kernel's accumulators fill three quarters of the registers, of which there are 32 with AVX-512 or NEON, and
// 16 otherwise.
constexpr int kMicroRows = 6;
constexpr int kMicroVectors = kLanes == 16 || HWY_ARCH_ARM_A64 != 0 ? 4 : 2;
constexpr int kStrip = kMicroVectors * kLanes;

// Returns the height that cuts the rows into equal blocks of about `limit` at most.
constexpr int equal_blocks(int rows, int limit) {
  return round_up(divide_up(rows, divide_up(rows, limit)), kMicroRows);
}

// Fetches the next part of the right operand while a block of rows passes this one. The micro-kernel's calls split it
// evenly, but none takes more than a cache line for each step.
class Prefetch {
 public:
  Prefetch(const void* right, std::ptrdiff_t lanes_ahead, int block_rows)
      : address_(reinterpret_cast<std::uintptr_t>(right) + lanes_ahead * sizeof(float)),
        bytes_per_step_(std::min<int>(divide_up(kStrip * sizeof(float), divide_up(block_rows, kMicroRows)), 64)) {}

  HWY_INLINE void fetch() const {
    __builtin_prefetch(reinterpret_cast<const void*>(address_), 0, 2);  // NOLINT(*-int-to-ptr)
  }
  HWY_INLINE void advance(int steps = 1) { address_ += steps * bytes_per_step_; }

 private:
  std::uintptr_t address_;  // This is an integer because it may lie past the operand, where prefetching is harmless.
  std::uintptr_t bytes_per_step_;
};

struct MicroOutput {
  float* data;
  std::ptrdiff_t pitch;
  Write write;
};

// Calls kernel(output), which writes a whole strip. One that is wider than the columns left goes through a buffer.
template <class Kernel>
HWY_INLINE void write_micro_tile(const MicroOutput& output, int height, int columns_left, const Kernel& kernel) {
  if (columns_left >= kStrip) return kernel(output);
  std::array<float, std::size_t{kMicroRows} * kStrip> buffer;  // NOLINT(*-member-init): filled before use
  kernel({buffer.data(), kStrip, Write::overwrite});
  for (int r = 0; r < height; ++r) {
    for_each_vector(columns_left, [&](auto d, int i) HWY_ATTR {
      put(load(d, &buffer[r * kStrip + i]), d, output.data + r * output.pitch + i, output.write);
    });
  }
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
