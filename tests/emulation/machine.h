#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

// An emulated GPU for tests. It is strict where a real one is, and unkind where a real one may be: work runs as late
// as it can, fresh memory holds NaNs, and the host faults if it touches device memory.
namespace emulation {

// NMT_EMULATED_<name> from the environment. See docs/internals/kernels.md.
[[nodiscard]] std::int64_t setting(const char* name, std::int64_t otherwise);

// Without it, kernels and GEMMs are only counted, and memory holds zeros.
[[nodiscard]] bool does_arithmetic();

// The totals go to the file NMT_EMULATED_COUNTS when the process ends.
void count(const std::string& what, std::int64_t amount = 1);

// While it is on, each count also goes under its name with "profiled_" before it.
void set_profiled(bool profiled);

// For what would be undefined behaviour on a device.
[[noreturn]] void fault(const std::string& what);

// Of the calling thread. Memory and streams belong to the device that was current when they were made.
[[nodiscard]] int& current_device();

// --- Device memory

[[nodiscard]] void* allocate(std::size_t bytes);  // null if it is full
[[nodiscard]] bool release(void* data);
[[nodiscard]] std::size_t free_bytes();
// Whether the whole range lies in one live allocation of the current device.
[[nodiscard]] bool is_device_memory(const void* data, std::size_t bytes);
void set_memory_open(bool open);

// --- Streams

struct Work {
  std::function<void()> run;
  double microseconds = 1;  // on the stream's clock, which measures nothing real
};

// Queues the work, or records it if the stream is capturing.
void submit(cudaStream_t stream, Work work);

}  // namespace emulation

struct CUstream_st {
  int device = emulation::current_device();
  std::deque<emulation::Work> queue;
  std::int64_t submitted = 0;
  std::int64_t done = 0;
  double microseconds = 0;
  std::optional<std::vector<emulation::Work>> capture;
  bool capture_spoiled = false;
};
