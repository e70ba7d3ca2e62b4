#pragma once

#include <cmath>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "profiler/profiler.h"

namespace nmt {

// These profile nodes time moving data between ranks, and waiting for a straggler. The first counts the bytes sent.
constexpr std::string_view kCommunication = "communication";
constexpr std::string_view kWaitingForRanks = "waiting_for_ranks";

// Returns what each rank sends, and receives, to all-reduce so many bytes.
[[nodiscard]] constexpr double all_reduce_bytes(double bytes, int ranks) { return 2 * bytes * (ranks - 1) / ranks; }

// An all-reduce goes in pieces of this size, which stay in cache.
constexpr std::size_t kAllReducePieceBytes = std::size_t{4} << 20U;

// Returns how often a message waits for a link's delay. Over TCP, Open MPI sends a long one after a handshake.
[[nodiscard]] constexpr double message_delays(double bytes) { return bytes > 65536 ? 3 : 1; }

// Does the same for an all-reduce, which starts with a barrier and then sends each piece's parts twice.
[[nodiscard]] inline double all_reduce_delays(double bytes, int ranks) {
  return 1 + 2 * message_delays(bytes / ranks) * std::ceil(bytes / kAllReducePieceBytes);
}

template <typename T>
[[nodiscard]] std::string_view as_message(std::span<const T> values) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <typename T>
[[nodiscard]] std::string_view as_message(const std::vector<T>& values) {
  return as_message(std::span(values));
}

template <typename T>
[[nodiscard]] std::vector<T> values_in(std::string_view message) {
  std::vector<T> values(message.size() / sizeof(T));
  message.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

// The processes that train together. All make the same calls in the same order. A call that waits throws
// kernels::RankLost if another does not follow in time. This class itself is one process alone.
class Ranks {
 public:
  virtual ~Ranks() = default;

  [[nodiscard]] virtual int rank() const { return 0; }
  [[nodiscard]] virtual int size() const { return 1; }
  [[nodiscard]] virtual int hosts() const { return 1; }
  // Rank 0 logs and saves.
  [[nodiscard]] bool is_root() const { return rank() == 0; }
  // Returns a name for messages, such as "rank 2 on node7".
  [[nodiscard]] virtual std::string name_of(int rank) const { return "rank " + std::to_string(rank); }
  [[nodiscard]] virtual double timeout_seconds() const { return 0; }
  virtual void set_comm_timeout(double /*seconds*/) {}

  // Starts an all-reduce that sums the values in place. The next `all_to_all` waits for it.
  virtual void start_all_reduce(std::span<float> /*values*/) {}
  // Lets go of the values of unfinished all-reduces. No call may follow if there were any.
  virtual void abandon_all_reduces() noexcept {}

  // Rank 0 does the work while the others wait, for as long as it takes and as long as that rank answers.
  virtual void run_on_root(const std::function<void()>& work) { work(); }

  // Sends message i to rank i, and returns those that came, in the order of their ranks. A profiler gets the time as
  // kCommunication and kWaitingForRanks.
  virtual std::vector<std::string> all_to_all(const std::vector<std::string_view>& messages,
                                              profiler::Profiler* /*profiler*/) {
    return {messages.begin(), messages.end()};
  }

  std::vector<std::string> all_gather(std::string_view message, profiler::Profiler* profiler) {
    return all_to_all(std::vector(size(), message), profiler);
  }

  // Returns the message of rank 0.
  std::string broadcast(std::string_view message) { return all_gather(is_root() ? message : "", nullptr)[0]; }

  template <typename T>
  std::vector<T> all_gather_values(const T& value, profiler::Profiler* profiler = nullptr) {
    std::vector<T> values;
    for (const std::string& bytes : all_gather(as_message(std::span(&value, 1)), profiler))
      values.push_back(values_in<T>(bytes).at(0));
    return values;
  }

  // The values are added in the order of the ranks, so all get the same bits.
  double sum(double value, profiler::Profiler* profiler = nullptr) {
    double total = 0;
    for (const double part : all_gather_values(value, profiler)) total += part;
    return total;
  }

  void barrier(profiler::Profiler* profiler = nullptr) { all_gather({}, profiler); }
};

}  // namespace nmt
