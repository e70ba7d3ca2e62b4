#include "nmt/analysis/comparison_views.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "nmt/analysis/trace_views.h"
#include "nmt/base/numbers.h"

namespace nmt {
namespace {

// A short run on a cheap machine costs less than four decimals show.
std::string format_cost(double cost) {
  return cost > 0 && cost < 0.001 ? fmt::format("{:.2e}", cost) : format_rounded(cost);
}

// Each run has a column, and each but the first two more.
Grid build_grid(const Comparison& comparison, bool exact) {
  const auto cell = [&](std::optional<double> figure, const auto& for_people) {
    return !figure ? std::string() : exact ? fmt::format("{:.9g}", *figure) : for_people(*figure);
  };
  const auto times = [](double ratio) {
    return ratio > 0 && ratio < 0.1 ? fmt::format("{:.2g}x", ratio)
                                    : fmt::format("{:.{}f}x", ratio, ratio >= 10 ? 1 : 2);
  };
  const auto percent = [](double part) { return fmt::format("{:.0f}%", std::round(100 * part) + 0.0); };

  Grid grid{{name_of(comparison.unit)}};
  for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
    const std::string prefix = exact ? comparison.runs[run] + ' ' : "";
    grid[0].push_back(comparison.runs[run]);
    if (run > 0) grid[0].insert(grid[0].end(), {prefix + "speed-up", prefix + "of difference"});
  }
  for (const Comparison::Row& row : comparison.rows) {
    auto& cells =
        grid.emplace_back(1, exact ? row.path : std::string(2 * static_cast<std::size_t>(row.depth), ' ') + row.name);
    for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
      cells.push_back(cell(row.values[run], format_rounded));
      if (run > 0) cells.insert(cells.end(), {cell(row.speedups[run], times), cell(row.parts[run], percent)});
    }
  }
  if (comparison.costs.empty()) return grid;
  auto& cells = grid.emplace_back(1, "cost per epoch");
  for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
    cells.push_back(cell(comparison.costs[run], format_cost));
    if (run > 0) cells.insert(cells.end(), 2, "");
  }
  return grid;
}

// Builds a grid with a column for each run.
class RunGrid {
 public:
  RunGrid(std::string title, const Comparison& comparison) : grid_{{std::move(title)}} {
    grid_[0].insert(grid_[0].end(), comparison.runs.begin(), comparison.runs.end());
  }

  // A row is left out if text_of(run) is empty for every run.
  void add(std::string name, const std::function<std::string(std::size_t run)>& text_of) {
    std::vector<std::string> cells{std::move(name)};
    for (std::size_t run = 0; run + 1 < grid_[0].size(); ++run) cells.push_back(text_of(run));
    if (std::any_of(cells.begin() + 1, cells.end(), [](const std::string& cell) { return !cell.empty(); }))
      grid_.push_back(std::move(cells));
  }
  // A run of which nothing is known gets no column.
  [[nodiscard]] Grid finish() const {
    if (grid_.size() == 1) return {};
    Grid kept(grid_.size());
    for (std::size_t column = 0; column < grid_[0].size(); ++column) {
      const bool is_empty =
          std::all_of(grid_.begin() + 1, grid_.end(), [&](const auto& row) { return row[column].empty(); });
      if (column > 0 && is_empty) continue;
      for (std::size_t row = 0; row < grid_.size(); ++row) kept[row].push_back(grid_[row][column]);
    }
    return kept;
  }

 private:
  Grid grid_;
};

std::string text_if(std::optional<double> figure, const std::function<std::string(double)>& format) {
  return figure ? format(*figure) : "";
}

std::vector<Grid> side_grids(const Comparison& comparison) {
  return {activity_grid(comparison), conditions_grid(comparison), quality_grid(comparison), memory_grid(comparison),
          differences_grid(comparison)};
}

// The verdicts come last, where a terminal leaves them in view.
std::vector<std::string> closing_paragraphs(const Comparison& comparison) {
  std::vector<std::string> paragraphs = comparison.notes;
  for (const Verdict& verdict : comparison.verdicts) paragraphs.push_back(verdict.text);
  return paragraphs;
}

// Where a name is too wide for a column, all runs go by their numbers, which the returned lines explain.
std::string number_long_names(std::vector<std::string>& runs) {
  constexpr std::size_t kWidestName = 22;
  if (std::ranges::all_of(runs, [](const std::string& name) { return text_width(name) <= kWidestName; })) return "";
  std::string key;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const std::string number = fmt::format("#{}", run + 1);
    key += elide(number + "  " + std::exchange(runs[run], number), kPageWidth) + '\n';
  }
  return key + '\n';
}

void elide_cells(Grid& grid, std::size_t first_width, std::size_t other_width) {
  for (std::vector<std::string>& row : grid) {
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = elide(row[i], i == 0 ? first_width : other_width);
  }
}

}  // namespace

Grid nodes_grid(const Comparison& comparison) {
  const Comparison::Figures& main = comparison.rows[0].values;
  return std::ranges::count(main, std::optional<double>()) == std::ssize(main) ? Grid() : build_grid(comparison, false);
}

Grid conditions_grid(const Comparison& comparison) {
  const std::vector<Comparison::Conditions>& runs = comparison.conditions;
  const auto percent = [](double share) { return fmt::format("{:.0f}%", 100 * share); };
  RunGrid grid("how it was measured", comparison);
  if (std::ranges::any_of(runs, [](const auto& run) { return run.basis != "measured"; }))
    grid.add("the times are", [&](std::size_t run) { return std::string(runs[run].basis); });
  grid.add(comparison.rows[0].name + ", low", [&](std::size_t run) { return text_if(runs[run].low, format_rounded); });
  grid.add(comparison.rows[0].name + ", high",
           [&](std::size_t run) { return text_if(runs[run].high, format_rounded); });
  grid.add("peak", [&](std::size_t run) {
    return text_if(runs[run].peak_flops, [](double peak) { return with_prefix(peak, "FLOP/s"); });
  });
  grid.add("CPU use of the threads", [&](std::size_t run) { return text_if(runs[run].cpu_use, percent); });
  grid.add("starved of CPU", [&](std::size_t run) { return text_if(runs[run].starved, percent); });
  if (std::ranges::count(comparison.rows[0].values, std::optional<double>()) > 0)
    grid.add("source tokens a second", [&](std::size_t run) { return text_if(runs[run].speed, format_rounded); });
  return grid.finish();
}

Grid activity_grid(const Comparison& comparison) {
  std::vector<std::pair<std::string, Activity>> columns;
  for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
    const std::vector<Activity>& activities = comparison.conditions[run].activities;
    for (const Activity& activity : activities) {
      const std::string rank = activities.size() > 1 ? fmt::format(", rank {}", activity.rank) : "";
      columns.emplace_back(comparison.runs[run] + rank, activity);
    }
  }
  return activity_grid(columns);
}

Grid quality_grid(const Comparison& comparison) {
  RunGrid grid("time to quality", comparison);
  for (const Comparison::TimeToQuality& quality : comparison.qualities) {
    const std::string goal = fmt::format("{} {}", name_of(quality.goal.metric), format_score(quality.goal.score));
    grid.add("seconds to " + goal, [&](std::size_t run) {
      return quality.seconds[run] ? text_if(quality.seconds[run], format_rounded)
             : quality.bests[run] ? "never"
                                  : "not measured";
    });
    if (!quality.costs.empty())
      grid.add("cost to " + goal, [&](std::size_t run) { return text_if(quality.costs[run], format_cost); });
    grid.add(fmt::format("best {}", name_of(quality.goal.metric)),
             [&](std::size_t run) { return text_if(quality.bests[run], format_score); });
  }
  return grid.finish();
}

Grid memory_grid(const Comparison& comparison) {
  RunGrid grid("memory in MB", comparison);
  for (const Comparison::Row& row : comparison.memory) {
    grid.add(std::string(2 * static_cast<std::size_t>(row.depth), ' ') + row.name,
             [&](std::size_t run) { return text_if(row.values[run], format_megabytes); });
  }
  return grid.finish();
}

Grid differences_grid(const Comparison& comparison) {
  RunGrid grid("what differs", comparison);
  for (const Difference& difference : comparison.differences)
    grid.add(difference.name,
             [&](std::size_t run) { return difference.values[run].empty() ? "?" : difference.values[run]; });
  return grid.finish();
}

// The widths leave room for a row's name, the first run and one more. Further runs go into further blocks.
std::string comparison_text(const Comparison& comparison) {
  Comparison narrow = comparison;
  std::string text = number_long_names(narrow.runs);
  Grid nodes = nodes_grid(narrow);
  elide_cells(nodes, 26, 22);
  std::vector<Grid> blocks = split_grid(nodes, kPageWidth, 2, 3);
  for (Grid& grid : side_grids(narrow)) {
    elide_cells(grid, 30, 33);
    std::ranges::move(split_grid(grid, kPageWidth, 2, 1), std::back_inserter(blocks));
  }
  for (const Grid& block : blocks) text += (&block == blocks.data() ? "" : "\n") + grid_text(block);
  for (const std::string& paragraph : closing_paragraphs(comparison)) text += '\n' + wrap(paragraph, kPageWidth);
  return text;
}

std::string comparison_markdown(const Comparison& comparison) {
  std::vector<Grid> grids = side_grids(comparison);
  grids.insert(grids.begin(), nodes_grid(comparison));
  std::string text;
  for (const Grid& grid : grids) {
    if (!grid.empty()) text += (text.empty() ? "" : "\n") + grid_markdown(grid);
  }
  for (const std::string& paragraph : closing_paragraphs(comparison)) text += '\n' + escape_markdown(paragraph) + '\n';
  return text;
}

std::string comparison_csv(const Comparison& comparison) { return grid_csv(build_grid(comparison, true)); }

}  // namespace nmt
