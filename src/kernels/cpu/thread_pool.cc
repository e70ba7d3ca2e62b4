#include "kernels/cpu/thread_pool.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

namespace nmt::kernels::cpu {
namespace {

// Nearly every wait inside a batch is shorter than this on an idle machine, and waking a sleeper takes about as long.
constexpr std::chrono::microseconds kSpinTime{100};

void pause_core() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Places the calling thread as OMP_PLACES and OMP_PROC_BIND would place a thread of an OpenMP team.
void bind_to_place(int thread, int threads) {
  const int places = omp_get_num_places();
  const omp_proc_bind_t policy = omp_get_proc_bind();
  if (places == 0 || policy == omp_proc_bind_false || policy == omp_proc_bind_master) return;
  const int place = policy == omp_proc_bind_spread || threads > places ? thread * places / threads : thread;
  std::vector<int> cpus(omp_get_place_num_procs(place));
  omp_get_place_proc_ids(place, cpus.data());
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  sched_setaffinity(0, sizeof(set), &set);
}

// Counts the forks that led to this process. Comparing process ids would cost each region a system call.
int forks() {
  static int count = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++count; });
  return count;
}

}  // namespace

// Lets threads wait for a condition on atomic variables.
class Signal {
 public:
  template <class Condition>
  void wait(const Condition& holds) {
    if (holds()) return;
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    do {
      for (int spin = 0; spin < 32; ++spin) {
        if (holds()) return;
        pause_core();
      }
    } while (std::chrono::steady_clock::now() < deadline);
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, holds);
    --sleepers_;
  }

  // A thread that is not yet counted as a sleeper will test its condition again, and then sees the change.
  void notify() {
    if (sleepers_ == 0) return;
    {
      const std::scoped_lock lock(mutex_);
    }
    changed_.notify_all();
  }

 private:
  std::atomic<int> sleepers_{0};
  std::mutex mutex_;
  std::condition_variable changed_;
};

// Holds one process's threads, and all that they wait on.
class ThreadPool::Threads {
 public:
  explicit Threads(int size) : shares_(size) {}
  ~Threads() {
    stopping_ = true;
    started_.notify();
    for (std::thread& thread : threads_) thread.join();
  }

  [[nodiscard]] bool are_inherited() const { return forks_ != forks(); }

  void run(const std::function<void(int)>& work) {
    const auto size = static_cast<int>(shares_.size());
    try {
      for (auto share = static_cast<int>(threads_.size()) + 1; share < size; ++share)
        threads_.emplace_back(&Threads::serve, this, share);
    } catch (const std::system_error& error) {
      throw std::system_error(error.code(), "cannot start the threads of -threads " + std::to_string(size));
    }
    work_ = &work;
    unfinished_ = size;
    const std::uint64_t run = ++runs_;
    started_.notify();
    for (int share = 0; share < size; ++share) run_if_unclaimed(share, run);
    finished_.wait([&] { return unfinished_ == 0; });
  }

 private:
  struct alignas(64) Share {
    std::atomic<std::uint64_t> last_run{0};
  };

  void serve(int share) {
    bind_to_place(share, static_cast<int>(shares_.size()));
    for (std::uint64_t seen = 0; !stopping_;) {
      started_.wait([&] { return runs_ != seen || stopping_; });
      seen = runs_;
      run_if_unclaimed(share, seen);
    }
  }

  // Every run claims every share, so a thread that wakes after its run has ended finds a later number, and does
  // nothing.
  void run_if_unclaimed(int share, std::uint64_t run) {
    std::atomic<std::uint64_t>& last_run = shares_[share].last_run;
    std::uint64_t previous = run - 1;
    if (last_run != previous || !last_run.compare_exchange_strong(previous, run)) return;
    (*work_)(share);
    if (--unfinished_ == 0) finished_.notify();
  }

  std::vector<Share> shares_;
  std::vector<std::thread> threads_;
  const std::function<void(int)>* work_ = nullptr;
  int forks_ = forks();
  std::atomic<bool> stopping_{false};
  alignas(64) std::atomic<std::uint64_t> runs_{0};
  alignas(64) std::atomic<int> unfinished_{0};
  Signal started_;
  Signal finished_;
};

// A forked child has none of its parent's threads, though the signals still count them as sleepers. Joining the threads
// or destroying the signals could block for ever, so the child abandons both.
void ThreadPool::JoinUnlessInherited::operator()(Threads* threads) const {
  if (!threads->are_inherited()) delete threads;
}

void ThreadPool::run(const std::function<void(int)>& work) {
  if (!threads_ || threads_->are_inherited()) threads_.reset(new Threads(size_));
  threads_->run(work);
}

}  // namespace nmt::kernels::cpu
