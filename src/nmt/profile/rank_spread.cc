#include "nmt/profile/rank_spread.h"

#include <algorithm>

#include "nmt/base/json.h"
#include "profiler/table.h"

namespace nmt {

std::string pack_profile(const EpochProfile& epoch) { return dump_json(to_json(Record{.epochs = {epoch}})); }

EpochProfile merge_ranks(const std::vector<std::string>& packed) {
  constexpr int kLevels = 2;
  std::vector<EpochProfile> all;
  for (const std::string& text : packed) all.push_back(parse_record(text, "another rank's profile").epochs[0]);
  const double share = 1 / static_cast<double>(all.size());
  EpochProfile mean = all[0];
  mean.tree = {};
  mean.cpu_seconds = mean.run_queue_seconds = 0;
  for (const EpochProfile& one : all) {
    add_scaled(one.tree, share, 1, mean.tree);
    mean.cpu_seconds += share * one.cpu_seconds;
    mean.run_queue_seconds += share * one.run_queue_seconds;
  }
  profiler::for_each_node(mean.tree, [&](const profiler::Node& node, const std::string& path, int depth) {
    if (depth >= kLevels) return;
    std::vector<double> seconds;
    for (const EpochProfile& one : all)
      seconds.push_back(one.tree.find(path) != nullptr ? one.tree.find(path)->seconds : 0);
    const auto [least, most] = std::ranges::minmax_element(seconds);
    mean.ranks.push_back({path, *least, node.seconds, *most, static_cast<int>(most - seconds.begin())});
  });
  return mean;
}

std::vector<std::string> rank_table(const EpochProfile& epoch) {
  if (epoch.ranks.empty()) return {};
  std::vector<std::vector<std::string>> rows{{"over the ranks", "min", "mean", "max", "max on rank"}};
  for (const RankSpread& node : epoch.ranks) {
    rows.push_back({node.path, fmt::format("{:.3f}", node.min_seconds), fmt::format("{:.3f}", node.mean_seconds),
                    fmt::format("{:.3f}", node.max_seconds), std::to_string(node.max_rank)});
  }
  return profiler::align_columns(rows);
}

}  // namespace nmt
