#include "kernels/cpu/thread_team.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <vector>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace nmt::kernels::cpu {
namespace {

#if defined(__x86_64__)
constexpr std::uint64_t kFlushDenormals = 0x8040;  // These MXCSR bits are flush-to-zero and denormals-are-zero.
std::uint64_t float_control() { return _mm_getcsr(); }
void set_float_control(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
constexpr std::uint64_t kFlushDenormals = 1U << 24U;  // This bit is FPCR.FZ.
std::uint64_t float_control() {
  std::uint64_t bits = 0;
  asm volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
void set_float_control(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
constexpr std::uint64_t kFlushDenormals = 0;
std::uint64_t float_control() { return 0; }
void set_float_control(std::uint64_t /*bits*/) {}
#endif

// Denormal operands are common among small gradients, and many processors handle them a hundred times slower.
class DenormalsFlushed {
 public:
  DenormalsFlushed() { set_float_control(saved_ | kFlushDenormals); }
  ~DenormalsFlushed() { set_float_control(saved_); }
  DenormalsFlushed(const DenormalsFlushed&) = delete;
  DenormalsFlushed& operator=(const DenormalsFlushed&) = delete;

 private:
  std::uint64_t saved_ = float_control();
};

}  // namespace

void ThreadTeam::for_each(int items, const std::function<void(int, int)>& work) const {
  struct alignas(64) Taken {
    std::atomic<int> count{0};
  };
  std::vector<Taken> taken(size_);
  run([&](int thread) {
    constexpr int kPartitionsTried = 4;  // The limit keeps many threads from all contending for the same counters.
    for (int distance = 0; distance < std::min(size_, kPartitionsTried); ++distance) {
      const int owner = (thread + distance) % size_;
      const Range range = partition(items, size_, owner);
      for (int next = taken[owner].count++; next < range.count; next = taken[owner].count++)
        work(range.first + next, thread);
    }
  });
}

void ThreadTeam::for_rows(int rows, int row_cost, const std::function<void(Range)>& work) const {
  constexpr std::int64_t kCostWorthAThread = 8192;
  if (rows == 0) return;
  const auto threads = static_cast<int>(
      std::clamp<std::int64_t>(std::int64_t{rows} * row_cost / kCostWorthAThread, 1, std::min(size_, rows)));
  if (threads == 1) {
    const DenormalsFlushed flushed;
    work({0, rows});
    return;
  }
  // The whole team starts, since libgomp ends the threads that a smaller team leaves out.
  run([&](int thread) {
    if (thread < threads) work(partition(rows, threads, thread));
  });
}

void ThreadTeam::run(const std::function<void(int)>& work) const {
  std::exception_ptr failure;
  profiler::Region region(profiler_, size_);
#pragma omp parallel num_threads(size_) default(none) shared(work, failure, region)
  {
    const DenormalsFlushed flushed;
    omp_set_num_threads(1);
    // The runtime may grant fewer threads than were asked for, so one may have to do several threads' work.
    for (int thread = omp_get_thread_num(); thread < size_; thread += omp_get_num_threads()) {
      try {
        const profiler::Region::Worker worker(region);
        work(thread);
      } catch (...) {
#pragma omp critical
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace nmt::kernels::cpu
