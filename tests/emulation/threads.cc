// Runs a kernel's threads. A warp goes as far as it can before the next one starts, and the order of blocks, warps and
// lanes is reversed for every other block, so a missing barrier reads stale data whichever way it points.

#include <cuda_runtime.h>

#include <array>
#include <memory>

#include "emulation/fiber.h"
#include "emulation/machine.h"

// NOLINTBEGIN(*-identifier-naming): CUDA's names
uint3 threadIdx;
uint3 blockIdx;
dim3 blockDim;
dim3 gridDim;
// NOLINTEND(*-identifier-naming)

namespace emulation {
namespace {

constexpr unsigned kWarpSize = 32;
constexpr unsigned kMaxThreads = 1024;

enum class State : std::uint8_t { ready, at_shuffle, at_barrier, done };

struct Thread {
  State state = State::ready;
  Fiber* fiber = nullptr;  // while it has started and not finished
  std::uint64_t offered = 0;
  std::uint64_t received = 0;
  unsigned partner = 0;
};

class Block {
 public:
  void run(const std::function<void()>& kernel, bool reversed) {
    kernel_ = &kernel;
    reversed_ = reversed;
    std::fill_n(threads_.begin(), blockDim.x, Thread{});
    const unsigned warps = (blockDim.x + kWarpSize - 1) / kWarpSize;
    do {
      for (unsigned i = 0; i < warps; ++i) run_warp((reversed ? warps - 1 - i : i) * kWarpSize);
    } while (pass_barrier());
  }

  // Called by the running thread.
  Thread& wait(State state, std::uint64_t offered = 0, unsigned partner = 0) {
    Thread& self = threads_[threadIdx.x];
    self = {state, self.fiber, offered, 0, partner};
    self.fiber->yield();
    return self;
  }

 private:
  static void fiber_body(Fiber& fiber);

  // The lane of the current warp that runs next, if any.
  Thread* next_lane() {
    while (cursor_ < lanes_) {
      const unsigned lane = cursor_++;
      threadIdx = {first_ + (reversed_ ? lanes_ - 1 - lane : lane), 0, 0};
      if (threads_[threadIdx.x].state == State::ready) return &threads_[threadIdx.x];
    }
    return nullptr;
  }

  void run_warp(unsigned first) {
    first_ = first;
    lanes_ = std::min(kWarpSize, blockDim.x - first);
    do {
      cursor_ = 0;
      while (Thread* thread = next_lane()) {
        if (thread->fiber == nullptr) thread->fiber = idle_fiber();
        thread->fiber->resume();
      }
    } while (pass_shuffle());
  }

  bool pass_shuffle() {
    Thread* lanes = &threads_[first_];
    const auto waiting =
        std::count_if(lanes, lanes + lanes_, [](const Thread& t) { return t.state == State::at_shuffle; });
    if (waiting == 0) return false;
    if (waiting != kWarpSize) fault("a shuffle that not all 32 lanes reach");
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      lanes[lane].received = lanes[lanes[lane].partner].offered;
      lanes[lane].state = State::ready;
    }
    return true;
  }

  bool pass_barrier() {
    const auto end = threads_.begin() + blockDim.x;
    const auto waiting =
        std::count_if(threads_.begin(), end, [](const Thread& t) { return t.state == State::at_barrier; });
    if (waiting == 0) return false;
    if (waiting != blockDim.x) fault("a barrier that not all threads reach");
    for (auto thread = threads_.begin(); thread != end; ++thread) thread->state = State::ready;
    return true;
  }

  Fiber* idle_fiber() {
    if (idle_.empty()) return fibers_.emplace_back(std::make_unique<Fiber>(fiber_body)).get();
    Fiber* fiber = idle_.back();
    idle_.pop_back();
    return fiber;
  }

  const std::function<void()>* kernel_ = nullptr;
  bool reversed_ = false;
  std::array<Thread, kMaxThreads> threads_;
  unsigned first_ = 0;  // of the current warp
  unsigned lanes_ = 0;
  unsigned cursor_ = 0;
  std::vector<std::unique_ptr<Fiber>> fibers_;
  std::vector<Fiber*> idle_;
};

Block block;

void Block::fiber_body(Fiber& fiber) {
  while (true) {
    (*block.kernel_)();
    block.threads_[threadIdx.x] = {State::done};
    // Going straight on to a thread that has not started spares kernels without barriers nearly every switch.
    const unsigned cursor = block.cursor_;
    if (Thread* next = block.next_lane(); next != nullptr && next->fiber == nullptr) {
      next->fiber = &fiber;
      continue;
    }
    block.cursor_ = cursor;
    block.idle_.push_back(&fiber);
    fiber.yield();
  }
}

void run_grid(dim3 grid, dim3 threads, const std::function<void()>& kernel) {
  static unsigned launches = 0;
  const unsigned parity = launches++;
  gridDim = grid;
  blockDim = threads;
  const unsigned blocks = grid.x * grid.y;
  for (unsigned i = 0; i < blocks; ++i) {
    const unsigned index = parity % 2 == 0 ? i : blocks - 1 - i;
    blockIdx = {index % grid.x, index / grid.x, 0};
    block.run(kernel, (parity + i) % 2 != 0);
  }
}

}  // namespace

void block_barrier() { block.wait(State::at_barrier); }

std::uint64_t shuffle_xor(unsigned mask, std::uint64_t value, int distance) {
  if (mask != 0xFFFFFFFFU) fault("only whole-warp shuffles are emulated");
  return block.wait(State::at_shuffle, value, (threadIdx.x ^ distance) % kWarpSize).received;
}

cudaError_t launch(const cudaLaunchConfig_t& config, std::function<void()> thread) {
  const dim3 grid = config.gridDim;
  const dim3 threads = config.blockDim;
  if (grid.z != 1 || threads.y != 1 || threads.z != 1 || config.dynamicSmemBytes != 0)
    fault("that launch is not emulated");
  if (grid.x == 0 || grid.x > 0x7FFFFFFFU || grid.y == 0 || grid.y > 65535 || threads.x == 0 ||
      threads.x > kMaxThreads) {
    return cudaErrorInvalidConfiguration;
  }
  if (setting("ARCHITECTURE", 90) < 75) return cudaErrorNoKernelImageForDevice;
  if (!config.stream->capture) count("kernel_launches");
  submit(config.stream, {[grid, threads, kernel = std::move(thread)] {
           count("kernels_run");
           if (does_arithmetic()) run_grid(grid, threads, kernel);
         }});
  return cudaSuccess;
}

}  // namespace emulation
