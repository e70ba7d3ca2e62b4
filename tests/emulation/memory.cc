// Device memory is one range of addresses, which is accessible only while queued work runs. Addresses are not used
// again while any allocation lives, so a stale pointer finds poison and not its successor.

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <utility>

#include "emulation/machine.h"

namespace emulation {
namespace {

constexpr std::size_t kArenaBytes = std::size_t{64} << 30U;
constexpr std::size_t kAlignment = 256;  // and the least gap between allocations
constexpr char kPoison = '\xff';         // a NaN in every floating-point type

// Changing the protection costs by the page, so the arena asks for huge ones and never splits them.
constexpr std::size_t kHugePage = std::size_t{2} << 20U;

std::size_t in_huge_pages(std::size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }

char* reserve_addresses() {
  std::size_t bytes = kArenaBytes + kHugePage;
  void* start = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) fault("no address space for device memory");
  madvise(start, bytes, MADV_HUGEPAGE);
  return static_cast<char*>(std::align(kHugePage, kArenaBytes, start, bytes));
}

struct Allocation {
  std::size_t bytes;
  int device;
};

struct Arena {
  char* base = reserve_addresses();
  std::size_t end = 0;
  std::size_t used = 0;
  std::size_t peak = 0;
  std::map<const char*, Allocation> blocks;
};

Arena& arena() {
  static Arena instance;
  return instance;
}

std::size_t with_gap(std::size_t bytes) { return (bytes + 2 * kAlignment - 1) / kAlignment * kAlignment; }

}  // namespace

void set_memory_open(bool open) {
  const int access = open ? PROT_READ | PROT_WRITE : PROT_NONE;
  if (mprotect(arena().base, in_huge_pages(arena().end), access) != 0) fault("mprotect failed");
}

std::size_t free_bytes() { return setting("MEMORY", std::int64_t{16} << 30U) - arena().used; }

void* allocate(std::size_t bytes) {
  Arena& memory = arena();
  if (bytes > free_bytes() || with_gap(bytes) > kArenaBytes - memory.end) return nullptr;
  char* data = memory.base + memory.end;
  memory.end += with_gap(bytes);
  memory.used += bytes;
  memory.blocks[data] = {bytes, current_device()};
  count("peak_device_bytes", std::max(memory.used, memory.peak) - memory.peak);
  memory.peak = std::max(memory.used, memory.peak);

  set_memory_open(true);
  ASAN_UNPOISON_MEMORY_REGION(data, with_gap(bytes));
  const std::size_t untouched = does_arithmetic() ? 0 : bytes;
  std::memset(data + untouched, kPoison, with_gap(bytes) - untouched);
  ASAN_POISON_MEMORY_REGION(data + bytes, with_gap(bytes) - bytes);
  set_memory_open(false);
  return data;
}

bool release(void* data) {
  Arena& memory = arena();
  char* start = static_cast<char*>(data);
  const auto block = memory.blocks.find(start);
  if (block == memory.blocks.end()) return false;
  const std::size_t bytes = block->second.bytes;

  set_memory_open(true);
  ASAN_UNPOISON_MEMORY_REGION(start, with_gap(bytes));
  if (!std::all_of(start + bytes, start + with_gap(bytes), [](char byte) { return byte == kPoison; })) {
    fault("a write past the end of an allocation");
  }
  if (does_arithmetic()) std::memset(start, kPoison, bytes);
  ASAN_POISON_MEMORY_REGION(start, with_gap(bytes));
  set_memory_open(false);

  memory.used -= bytes;
  memory.blocks.erase(block);
  if (memory.blocks.empty()) madvise(memory.base, in_huge_pages(std::exchange(memory.end, 0)), MADV_DONTNEED);
  return true;
}

bool is_device_memory(const void* data, std::size_t bytes) {
  const auto* start = static_cast<const char*>(data);
  auto block = arena().blocks.upper_bound(start);
  if (block == arena().blocks.begin()) return false;
  --block;
  return block->second.device == current_device() &&
         static_cast<std::size_t>(start - block->first) + bytes <= block->second.bytes;
}

}  // namespace emulation
