#include "nmt/programs/bench/bench_table.h"

#include <algorithm>
#include <cmath>

namespace nmt {
namespace {

double seconds_of(const Record& run) { return run.epoch(0).main().seconds; }

bool has_best_batch_size(const BenchResult& result, const std::vector<BenchResult>& all) {
  int rivals = 0;
  for (const BenchResult& other : all) {
    BenchPoint resized = other.point;
    resized.values["batch_size"] = result.point.value("batch_size");
    if (&other == &result || other.runs.empty() || resized != result.point) continue;
    if (seconds_of(other.median()) < seconds_of(result.median())) return false;
    ++rivals;
  }
  return rivals > 0;
}

Texts figures_of(const BenchResult& result, BenchTask task) {
  const Record& record = result.median();
  const EpochProfile& epoch = record.epoch(0);
  const double seconds = seconds_of(record);
  const double range = seconds_of(result.runs.back()) - seconds_of(result.runs.front());
  return {fmt::format("{:.4g}", seconds),
          result.runs.size() > 1 ? fmt::format("{:.1f}%", 100 * range / seconds) : "",
          fmt::format("{:.0f}",
                      static_cast<double>(task == BenchTask::train ? epoch.tokens.source : epoch.sentences) / seconds),
          fmt::format("{:.0f}%", 100 * epoch.main().work.operations / seconds / record.hardware.peak_flops),
          fmt::format("{:.0f}%", 100 * epoch.cpu_seconds / epoch.tree.seconds),
          fmt::format("{:.0f}", static_cast<double>(record.peak_memory_bytes) / 1e6)};
}

}  // namespace

void BenchResult::add(Record run) {
  runs.push_back(std::move(run));
  std::ranges::sort(runs, {}, seconds_of);
}

Grid bench_table(const std::vector<BenchResult>& results, const BenchOptions& options) {
  const bool trains = options.task == BenchTask::train;
  Grid grid{{"point", "runs", trains && options.steps > 0 ? "projected seconds" : "seconds", "spread",
             trains ? "source tokens/s" : "sentences/s", "of peak", "CPU use", "peak MB", "note"}};
  for (const BenchResult& result : results) {
    Texts row{result.point.name(), std::to_string(result.runs.size())};
    if (!result.runs.empty()) std::ranges::copy(figures_of(result, options.task), std::back_inserter(row));
    row.resize(grid[0].size());
    if (!result.runs.empty() && has_best_batch_size(result, results)) row.back() = "best batch size";
    if (result.failed) row.back() = "FAILED";
    grid.push_back(std::move(row));
  }
  return grid;
}

}  // namespace nmt
