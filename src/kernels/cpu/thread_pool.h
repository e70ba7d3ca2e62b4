#pragma once

#include <functional>
#include <memory>

namespace nmt::kernels::cpu {

// Threads that cost little on a machine that others use too. A waiting thread spins briefly and then sleeps, and the
// caller takes over the share of any thread that has not begun it, so nobody waits for a thread that has no core.
class ThreadPool {
 public:
  // The size counts the caller. The other threads start at the first `run`, and again at the first in a forked child.
  explicit ThreadPool(int size) : size_(size) {}

  // Calls work(share) once for each share. The work must not throw, nor wait for another share to begin.
  void run(const std::function<void(int share)>& work);

 private:
  class Threads;
  struct JoinUnlessInherited {
    void operator()(Threads* threads) const;
  };

  int size_;
  std::unique_ptr<Threads, JoinUnlessInherited> threads_;
};

}  // namespace nmt::kernels::cpu
