#include "nmt/analysis/run_view.h"

#include <fmt/format.h>

#include "nmt/analysis/findings.h"
#include "nmt/analysis/quality.h"
#include "nmt/analysis/roofline.h"
#include "nmt/analysis/trace_views.h"
#include "nmt/base/numbers.h"
#include "nmt/profile/rank_spread.h"
#include "profiler/fold.h"
#include "profiler/table.h"

namespace nmt {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t kWidestTraceName = 60;

void elide_names(profiler::Node& node) {
  node.name = elide(node.name, kWidestTraceName);
  for (profiler::Node& child : node.children) elide_names(child);
}

// A trace can have thousands of nodes, so without a depth only the largest are shown.
Lines tree_table(const Record& record, const EpochProfile& epoch, int depth) {
  constexpr int kMostTraceNodes = 120;
  int nodes = 0;
  profiler::for_each_node(epoch.tree, [&](const auto&... /*node*/) { ++nodes; });
  const bool is_folded = epoch.is_trace() && depth == 0 && nodes > kMostTraceNodes;
  profiler::Node tree = is_folded ? profiler::folded(epoch.tree, kMostTraceNodes) : epoch.tree;
  if (epoch.is_trace()) elide_names(tree);
  Lines lines = format_table(tree, {record.hardware.peak_flops, depth, decimals_for(epoch)});
  if (is_folded) lines.emplace_back("Those are the largest nodes. -depth gives every node down to a level.");
  return lines;
}

Lines narrow_table(Grid grid) {
  for (Lines& row : grid) row[0] = elide(row[0], kWidestTraceName);
  return profiler::align_columns(grid);
}

std::vector<Grid> activity_grids(const EpochProfile& epoch) {
  std::vector<std::pair<std::string, Activity>> columns;
  for (const Activity& activity : epoch.activities)
    columns.emplace_back(fmt::format("rank {}", activity.rank), activity);
  return split_grid(activity_grid(columns), kPageWidth, 2, 1);
}

// A dozen of the iteration lines, from the first to the last, stand for the curve.
Lines curve_table(const Record& record) {
  constexpr std::size_t kMostRows = 12;
  const std::size_t rows = std::min(kMostRows, record.curve.size());
  Grid grid{{"update", "perplexity", "source tokens/s"}};
  for (std::size_t row = 0; row < rows; ++row) {
    const CurvePoint& point = record.curve[row * (record.curve.size() - 1) / std::max<std::size_t>(rows - 1, 1)];
    grid.push_back(
        {with_commas(point.step), format_score(point.perplexity), fmt::format("{:.0f}", point.tokens_per_second)});
  }
  Lines lines = profiler::align_columns(grid);
  if (const std::optional<double> speed = record.speed())
    lines.push_back(fmt::format("The median speed is {:.0f} source tokens a second.", *speed));
  for (const QualityMetric metric : kQualityMetrics) {
    if (const std::optional<double> best = best_score(record, metric))
      lines.push_back(fmt::format("The best validation {} is {}.", name_of(metric), format_score(*best)));
  }
  return lines;
}

}  // namespace

std::string run_text(const Record& record, const EpochProfile& epoch, int depth) {
  std::string text = fmt::format("{}{}{}\n{}\n\n", record.name, record.setting().empty() ? "" : ": ", record.setting(),
                                 summary(record, epoch));
  const auto add_table = [&](const Lines& lines) {
    for (const std::string& line : lines) text += line + '\n';
    if (!lines.empty()) text += '\n';
  };
  add_table(epoch.has_tree() ? tree_table(record, epoch, depth) : curve_table(record));
  add_table(narrow_table(operators_grid(epoch)));
  add_table(narrow_table(rank_rows(epoch)));
  for (const Grid& grid : activity_grids(epoch)) add_table(profiler::align_columns(grid));
  if (has_roofline(record, epoch) && !starvation(record, epoch)) add_table(roofline_table(record, epoch, depth));
  Lines memory = memory_table(record.memory);
  if (!memory.empty() && record.peak_memory_bytes > 0) {
    memory.push_back(fmt::format("That is the plan for the {}. The process's peak resident size was {} MB.",
                                 record.hardware.gpu.empty() ? "host" : kind_of_device(record.hardware.gpu),
                                 format_megabytes(static_cast<double>(record.peak_memory_bytes))));
  }
  add_table(memory);
  for (const std::string& finding : findings(record, epoch)) text += "- " + finding + '\n';
  return text;
}

}  // namespace nmt
