#pragma once

#include "nmt/base/log.h"
#include "nmt/programs/bench/bench_grid.h"

namespace nmt {

// Times every point that the output folder lacks, each run in a process of its own, and prints the table. If points
// failed, it throws once the others are done.
void run_bench(const BenchOptions& options, const std::vector<BenchPoint>& points, Log& log);

}  // namespace nmt
