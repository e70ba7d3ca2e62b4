#include "nmt/parallel/mpi_ranks.h"

#include <mpi.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <limits>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include "kernels/all_reduce.h"
#include "nmt/base/errors.h"
#include "nmt/base/system.h"
#include "nmt/parallel/roll_call.h"

namespace nmt {
namespace {

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::string text(MPI_MAX_ERROR_STRING, ' ');
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw kernels::RankLost("another rank cannot be reached: " + text.substr(0, length));
}

// The ranks' parts of one buffer.
struct Parts {
  std::vector<int> counts;
  std::vector<int> starts;

  [[nodiscard]] static Parts in_a_row(std::vector<int> counts) {
    if (std::reduce(counts.begin(), counts.end(), std::int64_t{0}) > std::numeric_limits<int>::max())
      throw Error("the ranks would exchange over 2 GB at once. Lower -max_batch_size or -max_tokens");
    std::vector<int> starts(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    return {std::move(counts), std::move(starts)};
  }
  [[nodiscard]] static Parts all_the_same(int ranks, int count) {
    return {std::vector(ranks, count), std::vector(ranks, 0)};
  }
  [[nodiscard]] std::size_t total() const { return starts.back() + counts.back(); }
};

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
    hosts_ = gather_host_names();
    is_one_host_ = std::ranges::count(hosts_, hosts_[0]) == size_;
    thread_ = std::thread([this] { serve(); });
  }

  // Finalising would wait for the others. Without it, the launcher sees a failure and ends them.
  ~MpiRanks() override {
    stop();
    if (std::uncaught_exceptions() == 0 && !failure_) MPI_Finalize();
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int hosts() const override { return static_cast<int>(std::set(hosts_.begin(), hosts_.end()).size()); }
  [[nodiscard]] std::string name_of(int rank) const override {
    return fmt::format("rank {} on {}", rank, hosts_.at(rank));
  }
  // Rank 0 gives up first, which leaves it time to save. The others leave time for what they did before they waited.
  [[nodiscard]] double timeout_seconds() const override { return timeout_seconds_ * (is_root() ? 0.6 : 0.8); }
  void set_comm_timeout(double seconds) override { timeout_seconds_ = seconds; }

  void start_all_reduce(std::span<float> values) override {
    submit([this, values] { all_reduce_now(values); });
  }

  void abandon_all_reduces() noexcept override {
    if (std::unique_lock lock(mutex_); !jobs_.empty()) {
      lock.unlock();
      stop();
    }
  }

  // The ranks' threads keep meeting, each time with the usual deadline, until rank 0 says that it is done.
  void run_on_root(const std::function<void()>& work) override {
    announce([&] { root_works_ = is_root(); });
    submit([this] {
      do {
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, std::chrono::duration<double>(timeout_seconds_ / 20),
                          [&] { return !root_works_ || stopping_; });
        const int goes_on = root_works_ ? 1 : 0;
        lock.unlock();
        exchange_lengths(std::vector(size_, goes_on));
      } while (received_.counts[0] != 0 && !stopping_);
    });
    if (is_root()) work();
    announce([&] { root_works_ = false; });
    barrier();
  }

  std::vector<std::string> all_to_all(const std::vector<std::string_view>& messages,
                                      profiler::Profiler* profiler) override {
    if (profiler != nullptr) {
      double bytes = 0;
      for (int other = 0; other < size_; ++other)
        bytes += other == rank_ ? 0 : static_cast<double>(messages[other].size());
      const profiler::Scope scope(profiler, kCommunication, {.bytes = bytes});
    }
    std::vector<std::string> answers;
    submit([&] { answers = all_to_all_now(messages); });
    std::unique_lock lock(mutex_);
    awaited_ = true;
    while (!jobs_.empty()) {
      const bool waited = waits_for_others_;
      const profiler::Scope scope(profiler, waited ? kWaitingForRanks : kCommunication);
      changed_.wait(lock, [&] { return jobs_.empty() || waits_for_others_ != waited; });
    }
    awaited_ = false;
    if (failure_) std::rethrow_exception(failure_);
    return answers;
  }

 private:
  // MPI has only just heard from every rank, so this needs no deadline.
  [[nodiscard]] std::vector<std::string> gather_host_names() const {
    constexpr int kNameBytes = 256;
    std::string own = host_name();
    own.resize(kNameBytes);
    std::string all(static_cast<std::size_t>(size_) * kNameBytes, '\0');
    check_mpi(MPI_Allgather(own.data(), kNameBytes, MPI_CHAR, all.data(), kNameBytes, MPI_CHAR, MPI_COMM_WORLD));
    std::vector<std::string> names;
    for (std::size_t start = 0; start < all.size(); start += kNameBytes) names.emplace_back(&all[start]);
    return names;
  }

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
    constexpr double kIdleTestSeconds = 10e-6;  // A test that returns sooner has found nothing to move.
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(start(&request));
    RollCall roll_call(*this, timeout_seconds_);
    bool has_failed = false;
    for (int done = 0;;) {
      const profiler::Stopwatch test;
      // A broken connection fails the test without saying whose it was, which the roll call finds out.
      if (!has_failed) has_failed = MPI_Test(&request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS;
      const bool has_moved = test.seconds() > kIdleTestSeconds;
      if (!has_failed && done != 0) return;
      if (stopping_) throw kernels::RankLost("the run has ended");
      roll_call.go_on();
      // Within a host the data moves only inside these tests. Between hosts the kernel's buffers outlast a nap.
      const bool has_work = moves_data && (has_moved || is_one_host_);
      if (has_work || (awaited_ && roll_call.seconds() < 0.002)) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(
            std::chrono::microseconds(moves_data || (awaited_ && roll_call.seconds() < 0.1) ? 100 : 1000));
      }
    }
  }

  void barrier_now() { exchange_lengths(std::vector(size_, 0)); }

  // No rank gets its answers until all have come so far.
  void exchange_lengths(std::vector<int> lengths) {
    announce([&] { waits_for_others_ = true; });
    sent_.counts = std::move(lengths);
    received_.counts.resize(size_);
    complete(
        [&](MPI_Request* request) {
          return MPI_Ialltoall(sent_.counts.data(), 1, MPI_INT, received_.counts.data(), 1, MPI_INT, MPI_COMM_WORLD,
                               request);
        },
        false);
    announce([&] { waits_for_others_ = false; });
  }

  void transfer(const void* source, Parts sent, void* destination, Parts received, MPI_Datatype type) {
    sent_ = std::move(sent);
    received_ = std::move(received);
    complete(
        [&](MPI_Request* request) {
          return MPI_Ialltoallv(source, sent_.counts.data(), sent_.starts.data(), type, destination,
                                received_.counts.data(), received_.starts.data(), type, MPI_COMM_WORLD, request);
        },
        true);
  }

  // Each rank sums one part of each piece, in the order of the ranks, and sends it to all. So every link carries data
  // both ways at once. Open MPI's own all-reduce takes a tree below four ranks, which is half as fast on a network.
  void all_reduce_now(std::span<float> values) {
    constexpr std::size_t kPieceValues = kAllReducePieceBytes / sizeof(float);
    barrier_now();
    for (std::size_t done = 0; done < values.size(); done += kPieceValues) {
      const std::span<float> piece = values.subspan(done, std::min(kPieceValues, values.size() - done));
      std::vector<int> counts;
      for (int rank = 0; rank < size_; ++rank) counts.push_back(static_cast<int>((piece.size() + rank) / size_));
      const Parts parts = Parts::in_a_row(counts);
      const int own = counts[rank_];
      terms_.resize(std::max(terms_.size(), piece.size() + size_));
      sums_.resize(terms_.size());
      transfer(piece.data(), parts, terms_.data(), Parts::in_a_row(std::vector(size_, own)), MPI_FLOAT);
      for (int rank = 1; rank < size_; ++rank)
        std::transform(terms_.data(), &terms_[own], &terms_[std::ptrdiff_t{rank} * own], terms_.data(), std::plus{});
      transfer(terms_.data(), Parts::all_the_same(size_, own), sums_.data(), parts, MPI_FLOAT);
      std::copy_n(sums_.begin(), piece.size(), piece.begin());
    }
  }

  std::vector<std::string> all_to_all_now(const std::vector<std::string_view>& messages) {
    std::vector<int> lengths;
    for (const std::string_view message : messages) lengths.push_back(static_cast<int>(message.size()));
    exchange_lengths(lengths);
    const auto is_first = [&](std::string_view one) {
      return one.data() == messages[0].data() && one.size() == messages[0].size();
    };
    const bool is_one_message = std::ranges::all_of(messages, is_first);
    outgoing_.clear();
    for (const std::string_view message : std::span(messages).first(is_one_message ? 1 : size_)) outgoing_ += message;
    const Parts parts = Parts::in_a_row(received_.counts);
    incoming_.resize(parts.total());
    transfer(outgoing_.data(), is_one_message ? Parts::all_the_same(size_, lengths[0]) : Parts::in_a_row(lengths),
             incoming_.data(), parts, MPI_CHAR);
    std::vector<std::string> answers;
    for (int other = 0; other < size_; ++other)
      answers.push_back(incoming_.substr(parts.starts[other], parts.counts[other]));
    return answers;
  }

  std::atomic<double> timeout_seconds_;
  int rank_ = 0;
  int size_ = 1;
  std::vector<std::string> hosts_;  // by rank
  bool is_one_host_ = true;
  // MPI cannot cancel a collective, so its buffers must outlive a timeout and the save that follows it.
  std::vector<float> terms_;
  std::vector<float> sums_;
  std::string outgoing_;
  std::string incoming_;
  Parts sent_;
  Parts received_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;  // The first is under way.
  bool waits_for_others_ = false;
  bool root_works_ = false;
  std::atomic<bool> awaited_ = false;  // The training thread has nothing else to do.
  std::atomic<bool> stopping_ = false;
  std::exception_ptr failure_;  // Other threads read it only when there is no job.
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Ranks> join_mpi(double timeout_seconds) { return std::make_unique<MpiRanks>(timeout_seconds); }

}  // namespace nmt
