#include "nmt/advice/timed_strata.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nmt {
namespace {

using profiler::Node;

// Each side grows with its own tokens, and all else with the batches.
double scale_of(const Node& node, const Stratum& stratum) {
  const auto ratio = [](std::int64_t all, std::int64_t one) {
    return static_cast<double>(all) / static_cast<double>(one);
  };
  if (node.name == "encoder") return ratio(stratum.tokens.source, stratum.batch_tokens.source);
  if (node.name == "decoder") return ratio(stratum.tokens.target, stratum.batch_tokens.target);
  return stratum.batches;
}

// Returns two standard errors of the total, from the batches' distances to a straight line through seconds against
// FLOPs.
double error_seconds(const std::vector<Stratum>& strata, const std::vector<Node>& timed) {
  const auto count = static_cast<double>(timed.size());
  const auto mean = [&](const auto& term) {
    return std::transform_reduce(timed.begin(), timed.end(), 0.0, std::plus{}, term) / count;
  };
  const double mean_x = mean([](const Node& node) { return node.work.operations; });
  const double mean_y = mean([](const Node& node) { return node.seconds; });
  const auto x = [&](const Node& node) { return node.work.operations - mean_x; };
  const double spread = mean([&](const Node& node) { return x(node) * x(node); });
  const double slope = spread > 0 ? mean([&](const Node& node) { return x(node) * node.seconds; }) / spread : 0;
  double variance = 0;
  for (std::size_t i = 0; i < timed.size(); ++i) {
    variance += std::pow(strata[i].batches * (timed[i].seconds - mean_y - slope * x(timed[i])), 2);
  }
  return 2 * std::sqrt(variance * count / std::max(count - 2, 1.0));
}

}  // namespace

std::vector<Stratum> stratify(const Batches& batches, int count) {
  std::vector<std::pair<TokenCounts, int>> by_size;
  for (const int group : batches.mix().groups_of(1)) by_size.emplace_back(batches.group_tokens(group), group);
  std::ranges::stable_sort(by_size, {}, [](const auto& entry) { return entry.first.both(); });
  std::vector<Stratum> strata(std::min(count, batches.updates()));
  for (std::size_t k = 0; k < strata.size(); ++k) {
    const std::size_t first = by_size.size() * k / strata.size();
    const std::size_t end = by_size.size() * (k + 1) / strata.size();
    Stratum& stratum = strata[k];
    std::tie(stratum.batch_tokens, stratum.batch) = by_size[(first + end) / 2];
    stratum.batches = static_cast<int>(end - first);
    for (std::size_t i = first; i < end; ++i) stratum.tokens += by_size[i].first;
  }
  return strata;
}

EpochProfile extrapolate(const std::vector<Stratum>& strata, const std::vector<Node>& timed) {
  EpochProfile epoch;
  Node& train = epoch.tree.child("train");
  train.calls = 1;
  for (std::size_t i = 0; i < strata.size(); ++i) {
    train.seconds += strata[i].batches * timed[i].self_seconds();
    train.thread_seconds += strata[i].batches * timed[i].self_seconds();
    for (const Node& child : timed[i].children) {
      add_scaled(child, scale_of(child, strata[i]), strata[i].batches, train.child(child.name));
    }
    epoch.batches += strata[i].batches;
    epoch.tokens += strata[i].tokens;
  }
  for (const Node& child : train.children) {
    train.seconds += child.seconds;
    train.thread_seconds += child.thread_seconds;
    train.work += child.work;
  }
  epoch.tree.seconds = train.min_seconds = train.max_seconds = train.seconds;
  epoch.projection_error = error_seconds(strata, timed) / train.seconds;
  return epoch;
}

TimedStrata::TimedStrata(Learner& learner, int count)
    : learner_(learner), strata_(stratify(learner.batches(), count)), timed_(strata_.size()) {
  kernels::Backend& backend = learner.model().backend();
  learner.update(strata_.back().batch, 0, 0);  // The largest batch touches most of the memory.
  // A device that loads code and builds graphs needs to see every shape. The second round launches the new graphs.
  for (int round = 0; round < 2 && backend.traits().loads_lazily; ++round) {
    for (const Stratum& one : strata_) learner.warm_up(one.batch);
  }
  backend.take_loss();
}

double TimedStrata::time(int turn) {
  profiler::Profiler* const profiler = learner_.profiler();
  if (profiler != nullptr) profiler->reset();
  const profiler::Stopwatch watch;
  {
    const profiler::Scope scope(profiler, "train");
    learner_.update(stratum(turn).batch, 0, 0);
  }
  learner_.model().backend().take_loss();  // This waits for the back end.
  Node& train = timed_[index_of(turn)];
  train.seconds = watch.seconds();
  if (profiler != nullptr) train = *profiler->tree().find("train");
  return train.seconds;
}

double TimedStrata::projected_seconds(int turn) const {
  return extrapolate({stratum(turn)}, {timed_[index_of(turn)]}).tree.seconds;
}

EpochProfile time_strata(Learner& learner, int count) {
  TimedStrata strata(learner, count);
  for (int turn = 0; turn < strata.size(); ++turn) strata.time(turn);
  return strata.epoch();
}

}  // namespace nmt
