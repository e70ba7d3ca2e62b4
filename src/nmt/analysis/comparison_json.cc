#include "nmt/analysis/comparison_json.h"

#include <algorithm>

#include "nmt/base/json.h"

namespace nmt {
namespace {

nlohmann::json or_null(std::optional<double> figure) { return figure ? nlohmann::json(*figure) : nlohmann::json(); }

nlohmann::json figures_json(const Comparison::Figures& figures) {
  nlohmann::json list = nlohmann::json::array();
  for (const std::optional<double> figure : figures) list.push_back(or_null(figure));
  return list;
}

}  // namespace

std::string comparison_json(const Comparison& comparison) {
  std::string unit = name_of(comparison.unit);
  std::ranges::replace(unit, ' ', '_');
  nlohmann::json object{{"runs", comparison.runs},
                        {"unit", unit},
                        {"differences", nlohmann::json::object()},
                        {"notes", comparison.notes}};
  for (const char* list : {"nodes", "conditions", "verdicts", "memory", "time_to_quality"})
    object[list] = nlohmann::json::array();
  for (const Comparison::Row& row : comparison.rows) {
    object["nodes"].push_back({{"path", row.path},
                               {"values", figures_json(row.values)},
                               {"speedups", figures_json(row.speedups)},
                               {"parts_of_difference", figures_json(row.parts)}});
  }
  for (const Comparison::Conditions& run : comparison.conditions) {
    object["conditions"].push_back({{"basis", run.basis},
                                    {"low", or_null(run.low)},
                                    {"high", or_null(run.high)},
                                    {"peak_flops", or_null(run.peak_flops)},
                                    {"cpu_use", or_null(run.cpu_use)},
                                    {"starved", or_null(run.starved)},
                                    {"tokens_per_second", or_null(run.speed)}});
  }
  for (const Verdict& verdict : comparison.verdicts)
    object["verdicts"].push_back({{"kind", name_of(verdict.kind)}, {"text", verdict.text}});
  for (const Comparison::Row& row : comparison.memory)
    object["memory"].push_back({{"path", row.path}, {"bytes", figures_json(row.values)}});
  for (const Comparison::TimeToQuality& quality : comparison.qualities) {
    object["time_to_quality"].push_back({{"metric", name_of(quality.goal.metric)},
                                         {"score", quality.goal.score},
                                         {"bests", figures_json(quality.bests)},
                                         {"seconds", figures_json(quality.seconds)},
                                         {"costs", figures_json(quality.costs)}});
  }
  for (const auto& [name, values] : comparison.differences) object["differences"][name] = values;
  if (!comparison.costs.empty()) object["cost_per_epoch"] = comparison.costs;
  return dump_json(object, 1) + '\n';
}

}  // namespace nmt
