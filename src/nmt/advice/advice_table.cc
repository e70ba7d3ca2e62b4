#include "nmt/advice/advice_table.h"

#include <array>
#include <cmath>

#include "nmt/analysis/comparison_views.h"
#include "nmt/base/numbers.h"
#include "nmt/base/statistics.h"
#include "nmt/profile/profile_line.h"
#include "profiler/table.h"

namespace nmt {
namespace {

struct BaselineTime {
  double seconds = 0;
  double error = 0;  // The error is a fraction of the seconds.
};

// The baseline was timed beside every change, so its projections show how the machine's speed moved meanwhile.
BaselineTime pool_baseline(const std::vector<Advice>& timed) {
  double weighted = 0;
  double pairs = 0;
  std::vector<double> projections;
  for (const Advice& advice : timed) {
    if (!advice.timing) continue;
    weighted += advice.timing->pairs * projections.emplace_back(advice.timing->baseline.tree.seconds);
    pairs += advice.timing->pairs;
  }
  const double seconds = weighted / pairs;
  return {seconds, projections.size() > 1 ? 2 * standard_deviation(projections) / seconds : 0};
}

std::vector<std::string> advice_row(const Advice& advice, BaselineTime baseline) {
  constexpr std::array kEffects{"no", "by rounding", "yes"};
  const double saved = baseline.seconds * (1 - advice.ratio());
  const double error = std::hypot(baseline.seconds * advice.ratio_error(), saved * baseline.error);
  // The baseline gets four digits, and the rest its decimals.
  const int decimals = std::clamp(3 - static_cast<int>(std::floor(std::log10(baseline.seconds))), 0, 9);
  const auto figure = [&](double seconds) { return fmt::format("{:.{}f}", seconds, decimals); };
  const std::string memory = fmt::format("{:.0f}{}", advice.memory_bytes / 1e6,
                                         advice.has_own_memory ? " on " + kind_of_device(advice.backend) : "");
  if (!advice.timing) return {"(as given)", figure(baseline.seconds), "", "", memory};
  // The baseline's drift scales a saving, but cannot change its sign.
  const double low = advice.surely_saves() ? std::max(saved - error, 0.0) : saved - error;
  const double high = advice.may_save() ? saved + error : std::min(saved + error, 0.0);
  return {advice.change.text(),
          figure(baseline.seconds - saved),
          figure(saved),
          figure(low) + " to " + figure(high),
          memory,
          kEffects.at(static_cast<std::size_t>(advice.change.effect))};
}

void log_conclusions(const std::vector<Advice>& timed, Log& log) {
  const auto best_within = [&](SpeedUpFlags::Effect effect) {
    return std::ranges::find_if(timed,
                                [&](const Advice& one) { return one.surely_saves() && one.change.effect <= effect; });
  };
  const auto fastest = best_within(SpeedUpFlags::Effect::model);
  const auto same_model = best_within(SpeedUpFlags::Effect::rounding);
  if (fastest == timed.end()) return log.info("No change saves time beyond the noise");
  if (same_model != timed.end())
    log.info("Fastest with the same model, up to rounding: {}, at {:.2f} times the speed", same_model->change.text(),
             1 / same_model->ratio());
  if (fastest == same_model) return;
  log.info(
      "Fastest of all: {}, at {:.2f} times the speed. It trains another model, so compare the two by time to quality",
      fastest->change.text(), 1 / fastest->ratio());
}

// Sets the fastest run on the other kind of device beside the baseline, in the nodes of OpenNMT's profiles.
void log_cpu_against_gpu(const Advice& baseline, const std::vector<Advice>& timed, Log& log) {
  const auto other = std::ranges::find_if(timed, [&](const Advice& one) {
    return one.has_own_memory != baseline.has_own_memory && one.change.lever == SpeedUpFlags::Lever::arithmetic;
  });
  if (other == timed.end()) return;
  const std::optional<PairedTiming>& timed_pair = other->timing;
  if (!timed_pair) return;
  const auto record = [](const std::string& name, EpochProfile epoch) {
    epoch.tree = project(epoch.tree, profile_outline());
    std::erase_if(epoch.tree.children, [](const profiler::Node& node) { return node.name != "train"; });
    return Record{.name = name, .epochs = {std::move(epoch)}};
  };
  const PairedTiming& timing = *timed_pair;
  const std::string device = kind_of_device((baseline.has_own_memory ? baseline : *other).backend);
  log.info("CPU against {}, as projected from the batches that were timed for {}:", device, other->change.text());
  const Comparison comparison = compare({record("CPU", baseline.has_own_memory ? timing.changed : timing.baseline),
                                         record(device, baseline.has_own_memory ? timing.baseline : timing.changed)},
                                        0, {});
  for (const std::string& line : profiler::align_columns(nodes_grid(comparison))) log.info("  {}", line);
}

}  // namespace

void log_advice(const Advice& baseline, const std::vector<Advice>& timed, Log& log) {
  log_cpu_against_gpu(baseline, timed, log);
  const BaselineTime time = pool_baseline(timed);
  Grid rows{{"flags to add", "epoch, s", "saved, s", "range", "memory, MB", "alters the model"}};
  for (const Advice& advice : timed) rows.push_back(advice_row(advice, time));
  const auto slower = std::ranges::find_if(timed, [](const Advice& advice) { return advice.ratio() > 1; });
  rows.insert(rows.begin() + 1 + (slower - timed.begin()), advice_row(baseline, time));
  log.info("Advice, PROJECTED from a few batches. The ranges do not cover a later change in the machine's load:");
  for (const std::string& line : profiler::align_columns(rows)) log.info("  {}", line);
  log_conclusions(timed, log);
}

}  // namespace nmt
