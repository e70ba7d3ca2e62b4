#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace nmt {

enum class DecayRule : std::uint8_t { either, epoch_only, score_only, linear };
enum class DecayMethod : std::uint8_t { plain, restart };

struct ScheduleOptions {
  double factor = 0.7;
  DecayRule rule = DecayRule::either;
  int start_epoch = 9;
  double score_delta = 0;
  double min_learning_rate = 0;
  DecayMethod method = DecayMethod::plain;
  int warmup_steps = 0;
  double linear_share = 1;  // A linear decay takes this last part of the run.
};

// The learning rate, which warms up over the first updates. Then it decays between epochs by OpenNMT's rules, or falls
// linearly to zero.
struct Schedule {
  double learning_rate = 1;
  bool decaying = false;  // A condition for decay has held at some time.
  std::optional<double> last_cost;

  // Returns the rate of the update that follows `done` others, in a run of `planned` updates.
  [[nodiscard]] double rate_after(const ScheduleOptions& options, std::int64_t done, std::int64_t planned) const {
    const double rising = std::min(1.0, static_cast<double>(done + 1) / std::max(options.warmup_steps, 1));
    if (options.rule != DecayRule::linear) return learning_rate * rising;
    const double left = static_cast<double>(planned - done) / static_cast<double>(planned);
    return learning_rate * std::min(rising, left / options.linear_share);
  }

  // `cost` is the validation score, turned so that lower is better. Returns whether the rate decayed.
  bool end_epoch(const ScheduleOptions& options, int epoch, std::optional<double> cost) {
    if (options.rule == DecayRule::linear) return false;
    const bool late = epoch >= options.start_epoch;
    const bool stalled = cost && last_cost && *last_cost - *cost < options.score_delta;
    last_cost = cost;
    decaying = decaying || late || stalled;
    const bool decays = options.rule == DecayRule::either       ? decaying
                        : options.rule == DecayRule::epoch_only ? late
                                                                : stalled;
    if (decays) learning_rate *= options.factor;
    return decays;
  }
};

}  // namespace nmt
