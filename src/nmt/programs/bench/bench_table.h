#pragma once

#include <vector>

#include "nmt/analysis/grid.h"
#include "nmt/profile/record.h"
#include "nmt/programs/bench/bench_grid.h"

namespace nmt {

struct BenchResult {
  BenchPoint point;
  std::vector<Record> runs;  // The fastest comes first.
  bool failed = false;

  void add(Record run);
  // With an even number of runs, the median is the slower of the two in the middle.
  [[nodiscard]] const Record& median() const { return runs.at(runs.size() / 2); }
};

// The table has a row for each point. It marks the best batch size among the points that differ in nothing else.
[[nodiscard]] Grid bench_table(const std::vector<BenchResult>& results, const BenchOptions& options);

}  // namespace nmt
