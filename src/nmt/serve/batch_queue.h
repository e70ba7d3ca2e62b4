#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <vector>

namespace nmt {

enum class Admission : std::uint8_t { accepted, full, closed };

// Holds jobs from any threads for one worker, which takes those that can run together as a batch. A Job has `cost()`,
// and `joins(other)`, which says whether the two can share a batch.
template <class Job>
class BatchQueue {
 public:
  // A batch holds its first job, and more for as long as their costs fit the budget.
  BatchQueue(std::size_t capacity, std::size_t budget) : capacity_(capacity), budget_(budget) {}

  Admission push(Job job) {
    const std::scoped_lock lock(mutex_);
    if (closed_) return Admission::closed;
    if (jobs_.size() >= capacity_) return Admission::full;
    jobs_.push_back(std::move(job));
    changed_.notify_one();
    return Admission::accepted;
  }

  // Waits for a job, and returns the oldest with those that can join it. Once the queue is closed and empty, it returns
  // none. Until the deadline it waits for `expected` jobs, so that clients which take turns end up in one batch.
  std::vector<Job> take(std::size_t expected = 0, std::chrono::steady_clock::time_point deadline = {}) {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, deadline, [&] { return closed_ || jobs_.size() >= std::min(expected, capacity_); });
    changed_.wait(lock, [&] { return closed_ || !jobs_.empty(); });
    std::vector<Job> batch;
    std::deque<Job> left;
    std::size_t cost = 0;
    for (Job& job : jobs_) {
      if (batch.empty() || (job.joins(batch[0]) && cost + job.cost() <= budget_)) {
        cost += job.cost();
        batch.push_back(std::move(job));
      } else {
        left.push_back(std::move(job));
      }
    }
    jobs_ = std::move(left);
    return batch;
  }

  template <class Predicate>
  void remove_if(const Predicate& goes) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(jobs_, goes);
  }

  // Refuses further jobs. Those that were accepted can still be taken.
  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_one();
  }

  [[nodiscard]] std::size_t size() const {
    const std::scoped_lock lock(mutex_);
    return jobs_.size();
  }

 private:
  std::size_t capacity_;
  std::size_t budget_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  bool closed_ = false;
};

}  // namespace nmt
