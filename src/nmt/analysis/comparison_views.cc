#include "nmt/analysis/comparison_views.h"

#include <cmath>

#include "nmt/base/json.h"

namespace nmt {
namespace {

// It gives at least three digits, and never an exponent.
std::string rounded(double value) { return fmt::format("{:.{}f}", value, value >= 100 ? 1 : value >= 1 ? 2 : 4); }

// Each run has a column, and each but the first two more.
Grid build_grid(const Comparison& comparison, bool exact) {
  const auto cell = [&](std::optional<double> figure, const auto& for_people) {
    return !figure ? std::string() : exact ? fmt::format("{:.9g}", *figure) : for_people(*figure);
  };
  const auto times = [](double ratio) { return fmt::format("{:.{}f}x", ratio, ratio >= 10 ? 1 : 2); };
  const auto percent = [](double part) { return fmt::format("{:.0f}%", std::round(100 * part) + 0.0); };

  Grid grid{{comparison.per_token ? "microseconds per token" : "seconds"}};
  for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
    const std::string prefix = exact ? comparison.runs[run] + ' ' : "";
    grid[0].push_back(comparison.runs[run]);
    if (run > 0) grid[0].insert(grid[0].end(), {prefix + "speed-up", prefix + "of difference"});
  }
  for (const Comparison::Row& row : comparison.rows) {
    auto& cells =
        grid.emplace_back(1, exact ? row.path : std::string(2 * static_cast<std::size_t>(row.depth), ' ') + row.name);
    for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
      cells.push_back(cell(row.values[run], rounded));
      if (run > 0) cells.insert(cells.end(), {cell(row.speedups[run], times), cell(row.parts[run], percent)});
    }
  }
  if (comparison.costs.empty()) return grid;
  auto& cells = grid.emplace_back(1, "cost per epoch");
  for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
    cells.push_back(cell(comparison.costs[run], rounded));
    if (run > 0) cells.insert(cells.end(), 2, "");
  }
  return grid;
}

std::string whole_page(const Comparison& comparison, std::string (*format)(const Grid&), bool markdown) {
  std::string text = format(nodes_grid(comparison));
  if (const Grid differences = differences_grid(comparison); !differences.empty()) text += '\n' + format(differences);
  for (const std::string& note : comparison.notes) text += '\n' + (markdown ? escape_markdown(note) : note) + '\n';
  return text;
}

nlohmann::json figures_json(const Comparison::Figures& figures) {
  nlohmann::json list = nlohmann::json::array();
  for (const std::optional<double> figure : figures)
    list.push_back(figure ? nlohmann::json(*figure) : nlohmann::json());
  return list;
}

}  // namespace

Grid nodes_grid(const Comparison& comparison) { return build_grid(comparison, false); }

Grid differences_grid(const Comparison& comparison) {
  if (comparison.differences.empty()) return {};
  Grid grid{{"what differs"}};
  grid[0].insert(grid[0].end(), comparison.runs.begin(), comparison.runs.end());
  for (const Comparison::Difference& difference : comparison.differences) {
    auto& cells = grid.emplace_back(1, difference.name);
    for (const std::string& value : difference.values) cells.push_back(value.empty() ? "?" : value);
  }
  return grid;
}

std::string comparison_text(const Comparison& comparison) { return whole_page(comparison, grid_text, false); }

std::string comparison_markdown(const Comparison& comparison) { return whole_page(comparison, grid_markdown, true); }

std::string comparison_csv(const Comparison& comparison) { return grid_csv(build_grid(comparison, true)); }

std::string comparison_json(const Comparison& comparison) {
  nlohmann::json object{{"runs", comparison.runs},
                        {"unit", comparison.per_token ? "microseconds_per_token" : "seconds"},
                        {"nodes", nlohmann::json::array()},
                        {"differences", nlohmann::json::object()},
                        {"notes", comparison.notes}};
  for (const Comparison::Row& row : comparison.rows) {
    object["nodes"].push_back({{"path", row.path},
                               {"values", figures_json(row.values)},
                               {"speedups", figures_json(row.speedups)},
                               {"parts_of_difference", figures_json(row.parts)}});
  }
  for (const auto& [name, values] : comparison.differences) object["differences"][name] = values;
  if (!comparison.costs.empty()) object["cost_per_epoch"] = comparison.costs;
  return dump_json(object, 1) + '\n';
}

}  // namespace nmt
