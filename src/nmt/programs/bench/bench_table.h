#pragma once

#include <vector>

#include "nmt/analysis/grid.h"
#include "nmt/profile/record.h"
#include "nmt/programs/bench/bench_grid.h"

namespace nmt {

struct BenchResult {
  BenchPoint point;
  std::vector<Record> runs;  // fastest first
  bool failed = false;

  void add(Record run);
  // Of two in the middle, the slower.
  [[nodiscard]] const Record& median() const { return runs.at(runs.size() / 2); }
};

// A row for each point. It marks the best batch size among the points that differ in nothing else.
[[nodiscard]] Grid bench_table(const std::vector<BenchResult>& results, const BenchOptions& options);

}  // namespace nmt
