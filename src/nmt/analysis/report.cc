#include "nmt/analysis/report.h"

#include "nmt/analysis/comparison_views.h"
#include "nmt/analysis/findings.h"
#include "nmt/analysis/report_page.h"
#include "nmt/analysis/sweep.h"
#include "nmt/base/json.h"

namespace nmt {
namespace {

nlohmann::json run_json(const Record& record, const EpochProfile& epoch) {
  nlohmann::json run{{"name", record.name},
                     {"setting", record.setting()},
                     {"summary", summary(record, epoch)},
                     {"peak", record.hardware.peak_flops},
                     {"tree", to_json(epoch.tree)},
                     {"findings", findings(record, epoch)},
                     {"curve", nlohmann::json::array()}};
  for (const Part& part : parts_of(epoch.main()))
    run["parts"].push_back({{"name", part.name}, {"seconds", part.seconds}});
  for (const CurvePoint& point : record.curve)
    run["curve"].push_back({point.step, point.perplexity, point.tokens_per_second});
  return run;
}

}  // namespace

std::string html_report(const std::vector<Record>& records, int epoch, const Comparison& comparison) {
  nlohmann::json data{{"nodes", nodes_grid(comparison)},
                      {"differences", differences_grid(comparison)},
                      {"notes", comparison.notes},
                      {"sweeps", sweeps(records, epoch)}};
  for (const Record& record : records) data["runs"].push_back(run_json(record, record.epoch(epoch)));

  // Without a "<", no name can end the script that holds the data. The page sets names only as text.
  std::string escaped;
  for (const char letter : dump_json(data)) letter == '<' ? escaped += "\\u003c" : escaped += letter;
  constexpr std::string_view kPlace = "/*data*/";
  std::string page = kReportPage;
  return page.replace(page.find(kPlace), kPlace.size(), escaped);
}

}  // namespace nmt
