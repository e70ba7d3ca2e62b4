#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace nmt::kernels::cpu {

// Threads that cost little on a machine that others use too. A waiting thread spins briefly and then sleeps, and the
// caller takes over the share of any thread that has not begun it, so nobody waits for a thread that has no core.
class ThreadPool {
 public:
  // The size counts the caller. The other threads start at the first `run`.
  explicit ThreadPool(int size) : shares_(size) {}
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  // Calls work(share) once for each share. It must not throw, nor wait for another share to begin.
  void run(const std::function<void(int share)>& work);

 private:
  // Lets threads wait for a condition on atomic variables.
  class Signal {
   public:
    template <class Condition>
    void wait(const Condition& holds);
    void notify();

   private:
    std::atomic<int> sleepers_{0};
    std::mutex mutex_;
    std::condition_variable changed_;
  };

  struct alignas(64) Share {
    std::atomic<std::uint64_t> last_run{0};
  };

  void serve(int share);
  void run_if_unclaimed(int share, std::uint64_t run);

  std::vector<Share> shares_;
  std::vector<std::thread> threads_;
  const std::function<void(int)>* work_ = nullptr;
  std::atomic<bool> stopping_{false};
  alignas(64) std::atomic<std::uint64_t> runs_{0};
  alignas(64) std::atomic<int> unfinished_{0};
  Signal started_;
  Signal finished_;
};

}  // namespace nmt::kernels::cpu
