#pragma once

#include <fmt/ranges.h>
#include <mpi.h>

#include <string>
#include <vector>

#include "kernels/all_reduce.h"
#include "nmt/base/ranks.h"

namespace nmt {

// Watches over one wait, and finds out whom it is for. A rank that has waited long tells all others so, again and
// again. Every rank that is well soon waits too, so those that say nothing have died, are stuck or cannot be reached.
class RollCall {
 public:
  RollCall(const Ranks& ranks, double comm_timeout) : ranks_(ranks), comm_timeout_(comm_timeout) {}

  [[nodiscard]] double seconds() const { return watch_.seconds(); }

  // Throws once the wait is too long.
  void go_on() {
    constexpr int kCalls = 12;
    const double limit = ranks_.timeout_seconds();
    if (seconds() < called_ + limit / kCalls) return;
    called_ += limit / kCalls;
    heard_.resize(ranks_.size());
    call();
    listen();
    if (seconds() < limit) return;
    std::vector<std::string> silent;
    for (int rank = 0; rank < ranks_.size(); ++rank) {
      if (rank != ranks_.rank() && heard_[rank] < limit / 2) silent.push_back(ranks_.name_of(rank));
    }
    const std::string finding =
        silent.empty()
            ? "every rank still answers, so the network may be too slow"
            : fmt::format("{} did not answer, and may have died, be stuck or be cut off", fmt::join(silent, ", "));
    throw kernels::RankLost(
        fmt::format("after a wait of {:.3g} s, {}. -comm_timeout is {}", seconds(), finding, comm_timeout_));
  }

 private:
  static constexpr int kTag = 1;

  void call() const {
    for (int rank = 0; rank < ranks_.size(); ++rank) {
      MPI_Request request = MPI_REQUEST_NULL;
      if (rank != ranks_.rank() && MPI_Isend(nullptr, 0, MPI_CHAR, rank, kTag, MPI_COMM_WORLD, &request) == MPI_SUCCESS)
        MPI_Request_free(&request);
    }
  }

  void listen() {
    MPI_Status status;
    for (int found = 0;
         MPI_Iprobe(MPI_ANY_SOURCE, kTag, MPI_COMM_WORLD, &found, &status) == MPI_SUCCESS && found != 0;) {
      MPI_Recv(nullptr, 0, MPI_CHAR, status.MPI_SOURCE, kTag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      heard_[status.MPI_SOURCE] = seconds();
    }
  }

  const Ranks& ranks_;
  double comm_timeout_;
  profiler::Stopwatch watch_;
  double called_ = 0;
  std::vector<double> heard_;  // Each rank last called after so many seconds of this wait.
};

}  // namespace nmt
