#include "nmt/analysis/report.h"

#include "nmt/analysis/alignment.h"
#include "nmt/analysis/comparison_views.h"
#include "nmt/analysis/findings.h"
#include "nmt/analysis/page_data.h"
#include "nmt/analysis/parts.h"
#include "nmt/analysis/report_page.h"
#include "nmt/analysis/roofline.h"
#include "nmt/analysis/sweep.h"
#include "nmt/analysis/trace_views.h"
#include "nmt/base/json.h"
#include "nmt/profile/rank_spread.h"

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

// The notes have the caveats, so the summary leaves them out.
std::string plain_summary(const Record& record, const EpochProfile& epoch) {
  return summary(record, {.epoch = epoch.epoch,
                          .tree = epoch.tree,
                          .batches = epoch.batches,
                          .sentences = epoch.sentences,
                          .tokens = epoch.tokens,
                          .median_latency = epoch.median_latency,
                          .p95_latency = epoch.p95_latency,
                          .activities = epoch.activities});
}

// All the runs' trees get one shape and one order, in which the output layer stands beside the decoder.
std::vector<profiler::Node> shown_trees(const Comparison& comparison) {
  std::vector<profiler::Node> trees = comparison.trees;
  for (std::size_t run = 0; run < trees.size(); ++run) {
    lift_output_layer(trees[run]);
    if (comparison.conditions[run].only_sum) trees[run].child("train").child(kOutputLayer).children.clear();
  }
  const profiler::Node outline = shared_outline(trees, 1);
  for (profiler::Node& tree : trees) arrange(tree, outline);
  return trees;
}

nlohmann::json outline_json(const profiler::Node& outline) {
  nlohmann::json children = nlohmann::json::array();
  for (const profiler::Node& child : outline.children) children.push_back(outline_json(child));
  return {{"name", outline.name}, {"children", std::move(children)}};
}

nlohmann::json run_json(const Record& record, const EpochProfile& epoch, const profiler::Node& tree) {
  const nlohmann::json none = nlohmann::json::array();
  const bool is_starved = starvation(record, epoch).has_value();
  nlohmann::json run{{"name", record.name},
                     {"setting", record.setting()},
                     {"summary", plain_summary(record, epoch)},
                     {"epoch", epoch.epoch},
                     {"basis", epoch.basis()},
                     {"peak", record.hardware.peak_flops},
                     {"speed", record.speed().value_or(0)},
                     {"tree", to_json(tree)},
                     {"findings", observations(record, epoch)},
                     {"tables", std::vector{operators_grid(epoch), rank_rows(epoch)}},
                     {"curve", none},
                     {"memory", none},
                     {"quality", nlohmann::json::object()}};
  if (has_roofline(record, epoch) && !is_starved) {
    run.update({{"bandwidth", record.hardware.bytes_per_second}, {"limits", describe_limits(record.hardware)}});
    add_bounds(tree, record.hardware, run["tree"]);
  }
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
  const std::vector<profiler::Node> trees = shown_trees(comparison);
  Grid conditions = conditions_grid(comparison);
  std::erase_if(conditions, [](const auto& row) { return row[0] == "starved of CPU" || row[0] == "the times are"; });
  nlohmann::json data{{"main", comparison.rows[0].name},
                      {"unit", nmt::name_of(comparison.unit)},
                      {"outline", outline_json(shared_outline(trees, 1))},
                      {"costs", comparison.costs},
                      {"activity", activity_grid(comparison)},
                      {"conditions", conditions.size() > 1 ? conditions : Grid()},
                      {"quality", quality_grid(comparison)},
                      {"memory", memory_grid(comparison)},
                      {"differences", differences_grid(comparison)},
                      {"notes", comparison.notes},
                      {"sweeps", sweeps(records, epoch)}};
  for (std::size_t run = 0; run < records.size(); ++run) {
    nlohmann::json& entry = data["runs"].emplace_back(run_json(records[run], records[run].epoch(epoch), trees[run]));
    entry["scale"] = comparison.scales[run];
    // The reader can make any run the baseline, so each has its verdict against each.
    for (std::size_t baseline = 0; baseline < records.size(); ++baseline) {
      const Verdict verdict = baseline == run ? Verdict() : judge(comparison, records, epoch, baseline, run);
      entry["verdicts"].push_back({{"kind", name_of(verdict.kind)}, {"text", verdict.text}});
    }
  }
  return with_page_data(kReportPage, data);
}

}  // namespace nmt
