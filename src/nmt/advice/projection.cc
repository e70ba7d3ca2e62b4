#include "nmt/advice/projection.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "nmt/analysis/findings.h"
#include "nmt/base/numbers.h"
#include "nmt/profile/profile_line.h"
#include "nmt/profile/rank_spread.h"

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

// The largest batch touches most of the memory. A device that loads code and builds graphs needs to see every shape.
void warm_up_for(const std::vector<Stratum>& strata, Learner& learner, double learning_rate) {
  learner.update(strata.back().batch, 0, learning_rate);
  // The second round launches the graphs that the first has built.
  for (int round = 0; round < 2 && learner.model().backend().traits().loads_lazily; ++round) {
    for (const Stratum& stratum : strata) learner.warm_up(stratum.batch);
  }
}

void project_epoch(const TrainOptions& options, const TrainingData& data, Learner& learner, Recorder& recorder,
                   Log& log) {
  const std::vector<Stratum> strata = stratify(data.train, options.profiler_steps);
  log.info("Timing {} of the {} updates", strata.size(), with_commas(data.train.updates()));
  const double rate = options.initial_learning_rate();
  warm_up_for(strata, learner, rate);
  (void)recorder.take();
  (void)learner.model().backend().take_overheads();

  std::vector<Node> timed(strata.size());
  BatchTimes times;
  double cpu_seconds = 0;
  double run_queue_seconds = 0;
  const profiler::Stopwatch watch;
  for (std::size_t turn = 0; turn < strata.size(); ++turn) {
    const std::size_t k = stratum_at(turn, strata.size());
    const BatchShape shape = data.train.group_shape(strata[k].batch);
    const auto step = static_cast<std::int64_t>(turn) + 1;
    recorder.begin_step(step, shape);
    {
      const profiler::Scope scope(recorder.profiler(), "train");
      learner.update(strata[k].batch, step, rate);
    }
    const EpochProfile taken = recorder.take();
    timed[k] = taken.main();
    times.add(shape, timed[k].seconds);
    cpu_seconds += taken.cpu_seconds;
    run_queue_seconds += taken.run_queue_seconds;
  }
  const double seconds = watch.seconds();
  EpochProfile epoch = extrapolate(strata, timed);
  epoch.batches = 0;
  for (const int group : data.train.mix().groups_of(1)) {
    epoch.batches += std::ssize(data.train.group(group));
    epoch.sentences += data.train.group_shape(group).sentences;
  }
  epoch.cpu_seconds = cpu_seconds * epoch.tree.seconds / seconds;
  epoch.run_queue_seconds = run_queue_seconds * epoch.tree.seconds / seconds;
  times.describe(epoch);
  if (learner.ranks().size() > 1) epoch = merge_ranks(learner.ranks().all_gather(pack_profile(epoch), nullptr));
  log.info("projection: {}", profile_line(epoch.tree));
  report_with_findings(epoch, recorder, log);
}

}  // namespace nmt
