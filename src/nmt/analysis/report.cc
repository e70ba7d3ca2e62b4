#include "nmt/analysis/report.h"

#include "nmt/analysis/comparison_views.h"
#include "nmt/analysis/findings.h"
#include "nmt/analysis/parts.h"
#include "nmt/analysis/report_page.h"
#include "nmt/analysis/roofline.h"
#include "nmt/analysis/sweep.h"
#include "nmt/base/json.h"

namespace nmt {
namespace {

// Gives each node of the tree's JSON its bound, and the time that it would take there.
void add_bounds(const profiler::Node& node, const Hardware& hardware, nlohmann::json& object) {
  if (node.work.any()) {
    const Roof roof = roof_of(node, hardware);
    object.update({{"bound", name_of(roof.bound)}, {"least_seconds", roof.seconds}, {"innermost", is_innermost(node)}});
  }
  for (std::size_t i = 0; i < node.children.size(); ++i) add_bounds(node.children[i], hardware, object["children"][i]);
}

nlohmann::json run_json(const Record& record, const EpochProfile& epoch) {
  const nlohmann::json none = nlohmann::json::array();
  const bool is_starved = starvation(record, epoch).has_value();
  nlohmann::json run{{"name", record.name},
                     {"setting", record.setting()},
                     {"summary", summary(record, epoch)},
                     {"basis", epoch.basis()},
                     {"starved", is_starved},
                     {"peak", record.hardware.peak_flops},
                     {"main", epoch.main().name},
                     {"tree", to_json(epoch.tree)},
                     {"findings", findings(record, epoch)},
                     {"curve", none},
                     {"memory", none},
                     {"quality", nlohmann::json::object()}};
  if (has_roofline(record, epoch) && !is_starved) {
    run.update({{"bandwidth", record.hardware.bytes_per_second}, {"limits", describe_limits(record.hardware)}});
    add_bounds(epoch.tree, record.hardware, run["tree"]);
  }
  if (const std::optional<Interval> interval = interval_of(epoch)) run["interval"] = {interval->low, interval->high};
  for (const Part& part : parts_of(epoch.main()))
    run["parts"].push_back({{"name", part.name}, {"seconds", part.seconds}});
  for (const CurvePoint& point : record.curve)
    run["curve"].push_back({point.step, point.perplexity, point.tokens_per_second});
  for (const MemoryNode& kind : record.memory) {
    nlohmann::json& entry =
        run["memory"].emplace_back(nlohmann::json{{"name", kind.name}, {"bytes", kind.bytes}, {"modules", none}});
    for (const MemoryNode& module : kind.children)
      entry["modules"].push_back({{"name", module.name}, {"bytes", module.bytes}});
  }
  for (const QualityMetric metric : kQualityMetrics) {
    for (const QualityPoint& point : record.validations) {
      if (const std::optional<double> score = score_of(point, metric))
        run["quality"][std::string(name_of(metric))].push_back({point.train_seconds, *score});
    }
  }
  return run;
}

}  // namespace

std::string html_report(const std::vector<Record>& records, int epoch, const Comparison& comparison) {
  nlohmann::json data{{"nodes", nodes_grid(comparison)},
                      {"conditions", conditions_grid(comparison)},
                      {"quality", quality_grid(comparison)},
                      {"memory", memory_grid(comparison)},
                      {"differences", differences_grid(comparison)},
                      {"verdicts", nlohmann::json::array()},
                      {"notes", comparison.notes},
                      {"sweeps", sweeps(records, epoch)}};
  for (const Verdict& verdict : comparison.verdicts) data["verdicts"].push_back(verdict.text);
  for (const Record& record : records) data["runs"].push_back(run_json(record, record.epoch(epoch)));

  // Without a "<", no name can end the script that holds the data. The page sets names only as text.
  std::string escaped;
  for (const char letter : dump_json(data)) letter == '<' ? escaped += "\\u003c" : escaped += letter;
  constexpr std::string_view kPlace = "/*data*/";
  std::string page = kReportPage;
  return page.replace(page.find(kPlace), kPlace.size(), escaped);
}

}  // namespace nmt
