#include "nmt/analysis/verdict.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace nmt {
namespace {

using Side = Verdict::Side;

std::string describe_ratio(double ratio) {
  const double factor = std::max(ratio, 1 / ratio);
  if (factor >= 2) return fmt::format("is {:.1f} times as {} as", factor, ratio > 1 ? "slow" : "fast");
  if (std::abs(ratio - 1) < 0.0005) return "takes as long as";
  return fmt::format("takes {:.1f}% {} time than", 100 * std::abs(ratio - 1), ratio > 1 ? "more" : "less");
}

// Returns how far apart the logarithms of two times can lie by chance. Their errors are independent.
std::optional<double> margin_between(const Side& faster, const Side& slower) {
  const std::optional<Interval> below = interval_of(faster.epoch);
  const std::optional<Interval> above = interval_of(slower.epoch);
  if (!below || !above) return std::nullopt;
  return std::hypot(std::log(below->high), std::log(above->low));
}

// Returns the second peak over the first, if both were measured with the same threads and precision and still differ.
std::optional<double> change_of_peak(const Side& first, const Side& other) {
  constexpr double kLeastChange = 0.1;
  const Hardware& before = first.record.hardware;
  const Hardware& after = other.record.hardware;
  if (first.epoch.prediction || other.epoch.prediction || before.peak_flops <= 0 || after.peak_flops <= 0)
    return std::nullopt;
  if (before.setting() != after.setting()) return std::nullopt;
  const double ratio = after.peak_flops / before.peak_flops;
  return std::abs(std::log(ratio)) > kLeastChange ? std::optional(ratio) : std::nullopt;
}

// A run that was starved for a share of its time could have taken that much less.
std::optional<Verdict> judge_starved(const Side& faster, const Side& slower, double margin, const std::string& fact) {
  const double gap = std::log(slower.time / faster.time);
  for (const Side* side : {&slower, &faster}) {
    const std::optional<double> share = starvation(side->record, side->epoch);
    if (!share || gap > margin - (side == &slower ? std::log1p(-*share) : 0)) continue;
    return Verdict{Verdict::Kind::machine_changed,
                   fmt::format("{}, but {} was starved of CPU, which can {}.", fact, side->name,
                               side == &slower ? "explain that" : "hide a difference")};
  }
  return std::nullopt;
}

Verdict judge_speeds(const Side& first, const Side& other) {
  const double ratio = first.record.speed().value_or(NAN) / other.record.speed().value_or(NAN);
  if (!std::isnormal(ratio))
    return {Verdict::Kind::unknown,
            fmt::format("{} and {} have neither a tree nor a speed in common.", first.name, other.name)};
  return {Verdict::Kind::unknown, fmt::format("{} {} {}, by the source tokens a second in their logs.", other.name,
                                              describe_ratio(ratio), first.name)};
}

}  // namespace

// A projection's own range leaves out the machine's drift, so without the noise it is no interval.
std::optional<Interval> interval_of(const EpochProfile& epoch) {
  const double seconds = epoch.main().seconds;
  if (const auto& prediction = epoch.prediction) {
    if (prediction->low_seconds <= 0 || prediction->high_seconds <= 0 || seconds <= 0) return std::nullopt;
    return Interval{prediction->low_seconds / seconds, prediction->high_seconds / seconds};
  }
  if (!epoch.noise) return std::nullopt;
  const double factor = 1 + std::max(*epoch.noise, epoch.projection_error.value_or(0));
  return Interval{1 / factor, factor};
}

Verdict judge(const Side& first, const Side& other) {
  using enum Verdict::Kind;
  if (!first.epoch.has_tree() || !other.epoch.has_tree()) return judge_speeds(first, other);
  const double ratio = other.time / first.time;
  if (!std::isnormal(ratio)) return {unknown, fmt::format("{} or {} took no time.", first.name, other.name)};
  const std::string fact = fmt::format("{} {} {}", other.name, describe_ratio(ratio), first.name);
  const Side& faster = ratio > 1 ? first : other;
  const Side& slower = ratio > 1 ? other : first;
  const std::optional<double> margin = margin_between(faster, slower);
  if (std::optional<Verdict> verdict = judge_starved(faster, slower, margin.value_or(0), fact)) return *verdict;

  const double gap = std::abs(std::log(ratio));
  const char* noise = first.epoch.prediction || other.epoch.prediction ? "their ranges" : "noise";
  const std::optional<double> peak = change_of_peak(first, other);
  const std::string change = peak ? fmt::format("the machine itself changed: its peak {} by {:.0f}%",
                                                *peak > 1 ? "rose" : "fell", 100 * std::abs(*peak - 1))
                                  : "";
  const std::string aside = peak ? " Also, " + change + '.' : "";
  if (margin && gap <= *margin) return {within_noise, fmt::format("{}, which is within {}.{}", fact, noise, aside)};
  if (peak && (*peak < 1) == (ratio > 1) && gap <= std::abs(std::log(*peak)) + margin.value_or(0))
    return {machine_changed, fmt::format("{}, but {}, which can explain that.", fact, change)};
  if (margin) return {different, fmt::format("{}, which is beyond {}.{}", fact, noise, aside)};
  return {unknown, fmt::format("{}. The noise of {} is not known.{}", fact,
                               interval_of(first.epoch) ? other.name : first.name, aside)};
}

std::string_view name_of(Verdict::Kind kind) {
  return std::array{"different", "within_noise", "machine_changed", "unknown"}.at(static_cast<std::size_t>(kind));
}

}  // namespace nmt
