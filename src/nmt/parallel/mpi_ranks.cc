#include <mpi.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <numeric>
#include <thread>

#include "kernels/all_reduce.h"
#include "nmt/base/errors.h"
#include "nmt/parallel/ranks.h"

namespace nmt {
namespace {

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::string text(MPI_MAX_ERROR_STRING, ' ');
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw kernels::RankLost("another rank cannot be reached: " + text.substr(0, length));
}

// MPI moves data only while it is being called, so a thread of its own makes all the calls, beside the backward pass.
// None of them blocks, which is what lets a wait have a deadline.
class MpiRanks final : public Ranks {
 public:
  explicit MpiRanks(double timeout_seconds) : timeout_seconds_(timeout_seconds) {
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
    if (level < MPI_THREAD_SERIALIZED) throw Error("this MPI library does not allow calls from a second thread");
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    thread_ = std::thread([this] { serve(); });
  }

  // Finalising would wait for the others. Without it, the launcher sees a failure and ends them.
  ~MpiRanks() override {
    stop();
    if (std::uncaught_exceptions() == 0 && !failure_) MPI_Finalize();
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  // Rank 0 gives up sooner, which leaves it time to save before the others end the job.
  [[nodiscard]] double timeout_seconds() const override { return timeout_seconds_ * (is_root() ? 0.75 : 1); }

  void start_all_reduce(std::span<float> values) override {
    submit([this, values] { all_reduce_now(values); });
  }

  void abandon_all_reduces() noexcept override {
    if (std::unique_lock lock(mutex_); !jobs_.empty()) {
      lock.unlock();
      stop();
    }
  }

  std::vector<std::string> all_gather(const std::string& message, profiler::Profiler* profiler) override {
    std::vector<std::string> messages;
    submit([&] { messages = all_gather_now(message); });
    std::unique_lock lock(mutex_);
    awaited_ = true;
    while (!jobs_.empty()) {
      const bool waited = waits_for_others_;
      const profiler::Scope scope(profiler, waited ? kWaitingForRanks : kCommunication);
      changed_.wait(lock, [&] { return jobs_.empty() || waits_for_others_ != waited; });
    }
    awaited_ = false;
    if (failure_) std::rethrow_exception(failure_);
    return messages;
  }

 private:
  template <class Change>
  void announce(const Change& change) {
    const std::scoped_lock lock(mutex_);
    change();
    changed_.notify_all();
  }

  void submit(std::function<void()> job) {
    announce([&] { jobs_.push_back(std::move(job)); });
  }

  void stop() noexcept {
    announce([&] { stopping_ = true; });
    if (thread_.joinable()) thread_.join();
  }

  void serve() {
    for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
      changed_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
      if (stopping_) return;
      const std::function<void()> job = jobs_.front();
      lock.unlock();
      try {
        if (!failure_) job();
      } catch (...) {
        failure_ = std::current_exception();
      }
      lock.lock();
      jobs_.pop_front();
    }
  }

  // Waiting keeps a core busy only while data moves, or for a moment when nothing else could use the core.
  template <class Start>
  void complete(const Start& start, bool moves_data) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(start(&request));
    const profiler::Stopwatch watch;
    for (int done = 0; check_mpi(MPI_Test(&request, &done, MPI_STATUS_IGNORE)), done == 0;) {
      if (stopping_ || watch.seconds() > timeout_seconds()) {
        throw kernels::RankLost(
            fmt::format("rank {} has waited {:.3g} s for another, which has died or is stuck. -comm_timeout is {}",
                        rank_, watch.seconds(), timeout_seconds_));
      }
      if (moves_data || (awaited_ && watch.seconds() < 0.002)) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(std::chrono::microseconds(awaited_ ? 100 : 1000));
      }
    }
  }

  void barrier_now() {
    announce([&] { waits_for_others_ = true; });
    complete([](MPI_Request* request) { return MPI_Ibarrier(MPI_COMM_WORLD, request); }, false);
    announce([&] { waits_for_others_ = false; });
  }

  // The values go in pieces that stay in cache. They are not reduced in place, for which Open MPI would take a tree and
  // not a ring.
  void all_reduce_now(std::span<float> values) {
    constexpr std::size_t kPieceValues = std::size_t{1} << 19U;
    barrier_now();
    for (std::size_t done = 0; done < values.size(); done += kPieceValues) {
      const std::span<float> piece = values.subspan(done, std::min(kPieceValues, values.size() - done));
      sums_.resize(std::max(sums_.size(), piece.size()));
      complete(
          [&](MPI_Request* request) {
            return MPI_Iallreduce(piece.data(), sums_.data(), static_cast<int>(piece.size()), MPI_FLOAT, MPI_SUM,
                                  MPI_COMM_WORLD, request);
          },
          true);
      std::copy_n(sums_.begin(), piece.size(), piece.begin());
    }
  }

  std::vector<std::string> all_gather_now(const std::string& message) {
    barrier_now();
    own_ = message;
    own_length_ = static_cast<int>(message.size());
    lengths_.resize(size_);
    complete(
        [&](MPI_Request* request) {
          return MPI_Iallgather(&own_length_, 1, MPI_INT, lengths_.data(), 1, MPI_INT, MPI_COMM_WORLD, request);
        },
        true);
    starts_.resize(size_);
    std::exclusive_scan(lengths_.begin(), lengths_.end(), starts_.begin(), 0);
    gathered_.resize(starts_.back() + lengths_.back());
    if (!gathered_.empty()) {
      complete(
          [&](MPI_Request* request) {
            return MPI_Iallgatherv(own_.data(), own_length_, MPI_CHAR, gathered_.data(), lengths_.data(),
                                   starts_.data(), MPI_CHAR, MPI_COMM_WORLD, request);
          },
          true);
    }
    std::vector<std::string> messages;
    for (int other = 0; other < size_; ++other) messages.push_back(gathered_.substr(starts_[other], lengths_[other]));
    return messages;
  }

  double timeout_seconds_;
  int rank_ = 0;
  int size_ = 1;
  // MPI cannot cancel a collective, so its buffers must outlive a timeout and the save that follows it.
  std::vector<float> sums_;
  std::string own_;
  int own_length_ = 0;
  std::vector<int> lengths_;
  std::vector<int> starts_;
  std::string gathered_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;  // The first is under way.
  bool waits_for_others_ = false;
  std::atomic<bool> awaited_ = false;  // The training thread has nothing else to do.
  std::atomic<bool> stopping_ = false;
  std::exception_ptr failure_;  // Other threads read it only when there is no job.
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Ranks> join_mpi(double timeout_seconds) { return std::make_unique<MpiRanks>(timeout_seconds); }

}  // namespace nmt
