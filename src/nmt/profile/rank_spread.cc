#include "nmt/profile/rank_spread.h"

#include <algorithm>
#include <functional>

#include "nmt/base/json.h"
#include "profiler/fold.h"

namespace nmt {

EpochProfile merge_ranks(const EpochProfile& own, std::int64_t updates, Ranks& ranks) {
  std::vector<EpochProfile> all;
  for (const std::string& text : ranks.all_gather(dump_json(to_json(Record{.epochs = {own}})), nullptr))
    all.push_back(parse_record(text, "another rank's profile").epochs[0]);
  EpochProfile mean = merge_ranks(all);
  if (const profiler::Node* sent = mean.main().find(kCommunication))
    mean.update_bytes = sent->work.bytes / static_cast<double>(updates);
  return mean;
}

EpochProfile merge_ranks(const std::vector<EpochProfile>& all) {
  constexpr int kLevels = 2;
  constexpr double kLeastShareOfTrace = 0.01;
  const double share = 1 / static_cast<double>(all.size());
  EpochProfile mean = all[0];
  mean.tree = {};
  mean.cpu_seconds = mean.run_queue_seconds = 0;
  mean.activities.clear();
  profiler::Node operators;
  for (const EpochProfile& one : all) {
    add_scaled(one.tree, share, 1, mean.tree);
    add_scaled({.children = one.operators}, share, 1, operators);
    mean.activities.insert(mean.activities.end(), one.activities.begin(), one.activities.end());
    mean.cpu_seconds += share * one.cpu_seconds;
    mean.run_queue_seconds += share * one.run_queue_seconds;
  }
  mean.tree = profiler::folded(std::move(mean.tree));
  mean.operators = std::move(operators.children);
  std::ranges::stable_sort(mean.operators, std::greater{}, &profiler::Node::seconds);
  const double least_seconds = mean.is_trace() ? kLeastShareOfTrace * mean.main().seconds : 0;
  profiler::for_each_node(mean.tree, [&](const profiler::Node& node, const std::string& path, int depth) {
    if (depth >= kLevels || node.seconds < least_seconds) return;
    std::vector<double> seconds;
    for (const EpochProfile& one : all)
      seconds.push_back(one.tree.find(path) != nullptr ? one.tree.find(path)->seconds : 0);
    const auto [least, most] = std::ranges::minmax_element(seconds);
    const auto index = static_cast<int>(most - seconds.begin());
    mean.ranks.push_back({path, *least, node.seconds, *most, mean.is_trace() ? mean.activities[index].rank : index});
  });
  return mean;
}

std::vector<std::vector<std::string>> rank_rows(const EpochProfile& epoch) {
  if (epoch.ranks.empty()) return {};
  const auto text = [&](double seconds) { return fmt::format("{:.{}f}", seconds, decimals_for(epoch)); };
  std::vector<std::vector<std::string>> rows{{"over the ranks", "min", "mean", "max", "max on rank"}};
  for (const RankSpread& node : epoch.ranks) {
    rows.push_back({node.path, text(node.min_seconds), text(node.mean_seconds), text(node.max_seconds),
                    std::to_string(node.max_rank)});
  }
  return rows;
}

}  // namespace nmt
