#include "kernels/cpu/thread_team.h"

#include <omp.h>

#include <algorithm>
#include <exception>
#include <limits>
#include <mutex>
#include <stdexcept>
#include <utility>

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

// Says what the calling thread is doing in a parallel region. Outside one, `operations` is null.
struct Membership {
  int thread = 0;
  std::atomic<std::int64_t>* operations = nullptr;
  Range rows{0, std::numeric_limits<int>::max()};
};
thread_local Membership membership;

bool in_region() { return membership.operations != nullptr; }

// Sets a thread up for its share of a region. oneDNN and some BLAS libraries ask OpenMP how many threads to start.
class Member {
 public:
  Member(int thread, std::atomic<std::int64_t>& operations) {
    membership = {thread, &operations};
    omp_set_num_threads(1);
  }
  ~Member() {
    omp_set_num_threads(library_threads_);
    membership = {};
  }
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;

 private:
  DenormalsFlushed flushed_;
  int library_threads_ = omp_get_max_threads();
};

}  // namespace

Range ThreadTeam::available() const { return in_region() ? Range{membership.thread, 1} : Range{0, size_}; }

void ThreadTeam::run(const std::function<void(int)>& work) const {
  if (in_region()) throw std::logic_error("a parallel region was begun inside another");
  std::exception_ptr failure;
  std::mutex failure_mutex;
  profiler::Region region(profiler_, size_);
  pool_.run([&](int thread) {
    try {
      const Member member(thread, tallies_[thread].operations);
      const profiler::Region::Worker worker(region);
      work(thread);
    } catch (...) {
      const std::scoped_lock lock(failure_mutex);
      failure = std::current_exception();
    }
  });
  std::int64_t busiest = 0;
  for (Tally& tally : tallies_) {
    const std::int64_t operations = tally.operations.exchange(0, std::memory_order_relaxed);
    tally.items_taken.store(0, std::memory_order_relaxed);
    balance_.operations += operations;
    busiest = std::max(busiest, operations);
  }
  balance_.busiest += busiest;
  ++balance_.regions;
  if (failure) std::rethrow_exception(failure);
}

// In an empty region the caller would take over every share. So each waits for the others, but only for a moment, since
// a thread may have no core.
void ThreadTeam::meet() const {
  constexpr double kPatienceSeconds = 20e-6;
  std::atomic<int> arrived = 0;
  const profiler::Stopwatch watch;
  run([&](int /*thread*/) {
    ++arrived;
    while (arrived < size_ && watch.seconds() < kPatienceSeconds) continue;
  });
}

void ThreadTeam::run_on_rows(const std::function<Range(int)>& rows_of, const std::function<void()>& work) const {
  run([&](int thread) {
    membership.rows = rows_of(thread);
    work();
  });
}

Range ThreadTeam::own_rows(int rows) {
  const int first = std::min(membership.rows.first, rows);
  return {first, std::min(membership.rows.count, rows - first)};
}

void ThreadTeam::for_each(int items, const std::function<void(int, int)>& work) const {
  if (in_region()) {
    for (int item = 0; item < items; ++item) work(item, membership.thread);
    return;
  }
  run([&](int thread) {
    constexpr int kPartitionsTried = 4;  // The limit keeps many threads from all contending for the same counters.
    for (int distance = 0; distance < std::min(size_, kPartitionsTried); ++distance) {
      const int owner = (thread + distance) % size_;
      const Range range = partition(items, size_, owner);
      std::atomic<int>& taken = tallies_[owner].items_taken;
      membership.operations = &tallies_[owner].operations;
      for (int next = taken++; next < range.count; next = taken++) work(range.first + next, thread);
    }
  });
}

void ThreadTeam::for_rows(int rows, int row_cost, const std::function<void(Range)>& work) const {
  const auto counted = [&](Range mine) {
    count(std::int64_t{mine.count} * row_cost);
    if (mine.count > 0) work(mine);
  };
  if (in_region()) return counted(own_rows(rows));
  if (rows == 0) return;
  constexpr std::int64_t kCostWorthAThread = 8192;
  const std::int64_t cost = std::int64_t{rows} * row_cost;
  const auto threads = static_cast<int>(std::clamp<std::int64_t>(cost / kCostWorthAThread, 1, std::min(size_, rows)));
  if (threads > 1) {
    return run([&](int thread) {
      if (thread < threads) counted(partition(rows, threads, thread));
    });
  }
  const DenormalsFlushed flushed;
  work({0, rows});
  balance_.operations += cost;
  balance_.busiest += cost;
}

void ThreadTeam::count(std::int64_t operations) {
  if (in_region()) membership.operations->fetch_add(operations, std::memory_order_relaxed);
}

WorkBalance ThreadTeam::take_balance() { return std::exchange(balance_, {}); }

}  // namespace nmt::kernels::cpu
