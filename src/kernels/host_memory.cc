#include "kernels/host_memory.h"

#include <sys/mman.h>

#include <cstdlib>
#include <string>

namespace nmt::kernels {

std::byte* allocate_host(std::size_t bytes) {
  constexpr std::size_t kCacheLine = 64;
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  const bool huge = bytes >= kHugePage;
  void* data = nullptr;
  if (posix_memalign(&data, huge ? kHugePage : kCacheLine, bytes) != 0) {
    throw OutOfMemory("out of memory: cannot allocate " + std::to_string(bytes / 1'000'000) + " MB");
  }
  if (huge) madvise(data, bytes, MADV_HUGEPAGE);  // A failure is harmless, since small pages work too.
  return static_cast<std::byte*>(data);
}

void release_host(std::byte* data) noexcept { std::free(data); }

void Scratch::grow(std::size_t bytes) {
  data_.reset();
  bytes_ = 0;
  data_.reset(allocate_host(bytes));
  bytes_ = bytes;
}

}  // namespace nmt::kernels
