#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace nmt {

enum class DecayRule : std::uint8_t { either, epoch_only, score_only };
enum class DecayMethod : std::uint8_t { plain, restart };

struct ScheduleOptions {
  double factor = 0.7;
  DecayRule rule = DecayRule::either;
  int start_epoch = 9;
  double score_delta = 0;
  double min_learning_rate = 0;
  DecayMethod method = DecayMethod::plain;
  int warmup_steps = 0;
};

// The learning rate, which warms up over the first updates and decays between epochs by OpenNMT's rules.
struct Schedule {
  double learning_rate = 1;
  bool decaying = false;  // A condition for decay has held at some time.
  std::optional<double> last_cost;

  // Returns the rate of the update that follows `done` others.
  [[nodiscard]] double rate_after(const ScheduleOptions& options, std::int64_t done) const {
    return learning_rate * std::min(1.0, static_cast<double>(done + 1) / std::max(options.warmup_steps, 1));
  }

  // `cost` is the validation score, turned so that lower is better. Returns whether the rate decayed.
  bool end_epoch(const ScheduleOptions& options, int epoch, std::optional<double> cost) {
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
