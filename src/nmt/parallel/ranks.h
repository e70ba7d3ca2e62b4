#pragma once

#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "profiler/profiler.h"

namespace nmt {

// These profile nodes time moving data between ranks, and waiting for a straggler.
constexpr std::string_view kCommunication = "communication";
constexpr std::string_view kWaitingForRanks = "waiting_for_ranks";

// The processes that train together. All make the same calls in the same order. A call that waits throws
// kernels::RankLost if another does not follow in time. This class itself is one process alone.
class Ranks {
 public:
  virtual ~Ranks() = default;

  [[nodiscard]] virtual int rank() const { return 0; }
  [[nodiscard]] virtual int size() const { return 1; }
  // Rank 0 logs and saves.
  [[nodiscard]] bool is_root() const { return rank() == 0; }
  [[nodiscard]] virtual double timeout_seconds() const { return 0; }

  // Starts an all-reduce that sums the values in place. The next `all_gather` waits for it.
  virtual void start_all_reduce(std::span<float> /*values*/) {}
  // Lets go of the values of unfinished all-reduces. No call may follow if there were any.
  virtual void abandon_all_reduces() noexcept {}

  // Returns every rank's message, in order. A profiler gets the time as kCommunication and kWaitingForRanks.
  virtual std::vector<std::string> all_gather(const std::string& message, profiler::Profiler* /*profiler*/) {
    return {message};
  }

  template <typename T>
  std::vector<T> all_gather_values(const T& value, profiler::Profiler* profiler = nullptr) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> values;
    for (const std::string& bytes : all_gather({reinterpret_cast<const char*>(&value), sizeof(T)}, profiler)) {
      std::memcpy(&values.emplace_back(), bytes.data(), std::min(bytes.size(), sizeof(T)));
    }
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

// Joins the MPI job that this process is part of. Throws if it was built without MPI.
[[nodiscard]] std::unique_ptr<Ranks> join_mpi(double timeout_seconds);

}  // namespace nmt
