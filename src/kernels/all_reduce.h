#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/matrix.h"

// A rank is one of the processes that train a model together.
namespace nmt::kernels {

// Another rank has died or has not answered in time. The weights are those of the last update.
class RankLost : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct RankPlan {
  int rank = 0;
  int size = 1;
  double timeout_seconds = 0;
  std::function<std::string(const std::string&)> broadcast;  // Every rank calls it, and gets rank 0's argument.
};

// Sums matrices over the ranks in place. Every rank must make the same calls.
class AllReduce {
 public:
  virtual ~AllReduce() = default;

  // The all-reduce begins after the work queued so far, and overlaps later work, which must leave these matrices alone.
  virtual void start(const std::vector<Matrix>& matrices) = 0;
  // Waits for every all-reduce that has been started.
  virtual void finish() = 0;
};

// Counts the values from a matrix's first to its last, with any gaps between its rows.
inline std::size_t values_spanned(Matrix matrix) {
  return matrix.size() == 0 ? 0 : (matrix.rows - 1) * matrix.pitch + matrix.cols;
}

}  // namespace nmt::kernels
