#include "nmt/programs/bench/bench_table.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "nmt/analysis/verdict.h"

namespace nmt {
namespace {

double seconds_of(const Record& run) { return run.epoch(0).main().seconds; }

bool is_starved(const Record& run) { return starvation(run, run.epoch(0)).has_value(); }

// Returns the least and the most that a point's time for a source token could be, since a flag may change the work. A
// single run has no spread, so its own noise stands in. If even the fastest run was starved, nothing is known.
std::optional<std::pair<double, double>> spread_of(const BenchResult& result) {
  const EpochProfile& epoch = result.median().epoch(0);
  const std::optional<Interval> interval = result.runs.size() > 1 ? Interval{} : interval_of(epoch);
  if (!interval || is_starved(result.runs.front())) return std::nullopt;
  const auto tokens = static_cast<double>(epoch.tokens.source);
  return std::pair(interval->low * seconds_of(result.runs.front()) / tokens,
                   interval->high * seconds_of(result.runs.back()) / tokens);
}

// Whether the point is faster, by more than their spreads, than all that differ from it only in that one of its values.
bool is_best_along(std::map<std::string, std::string> BenchPoint::* axes, const std::string& axis,
                   const BenchResult& result, const std::vector<BenchResult>& all) {
  if (!(result.point.*axes).contains(axis)) return false;
  const auto own = spread_of(result);
  int rivals = 0;
  for (const BenchResult& other : all) {
    BenchPoint moved = other.point;
    (moved.*axes)[axis] = (result.point.*axes).at(axis);
    if (&other == &result || other.runs.empty() || moved != result.point) continue;
    const auto theirs = spread_of(other);
    if (!own || !theirs || theirs->first <= own->second) return false;
    ++rivals;
  }
  return rivals > 0;
}

std::string notes_of(const BenchResult& result, const std::vector<BenchResult>& all) {
  Texts marks;
  if (is_best_along(&BenchPoint::values, "batch_size", result, all)) marks.emplace_back("best batch size");
  for (const auto& [flag, value] : result.point.swept) {
    if (is_best_along(&BenchPoint::swept, flag, result, all)) marks.push_back("best " + flag);
  }
  if (is_starved(result.median())) marks.emplace_back("STARVED of CPU");
  return fmt::format("{}", fmt::join(marks, ", "));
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
    if (!result.runs.empty()) row.back() = notes_of(result, results);
    if (result.failed) row.back() = "FAILED";
    grid.push_back(std::move(row));
  }
  return grid;
}

}  // namespace nmt
