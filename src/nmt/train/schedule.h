#pragma once

#include <cstdint>
#include <optional>

namespace nmt {

enum class DecayRule : std::uint8_t { either, epoch_only, score_only };

struct ScheduleOptions {
  double factor = 0.7;
  DecayRule rule = DecayRule::either;
  int start_epoch = 9;
  double score_delta = 0;
  double min_learning_rate = 0;
};

// The learning rate, which decays between epochs by OpenNMT's rules.
struct Schedule {
  double learning_rate = 1;
  bool decaying = false;  // a condition has held at some time
  std::optional<double> last_perplexity;

  void end_epoch(const ScheduleOptions& options, int epoch, std::optional<double> perplexity) {
    const bool late = epoch >= options.start_epoch;
    const bool stalled = perplexity && last_perplexity && *last_perplexity - *perplexity < options.score_delta;
    last_perplexity = perplexity;
    decaying = decaying || late || stalled;
    if ((options.rule == DecayRule::either && decaying) || (options.rule == DecayRule::epoch_only && late) ||
        (options.rule == DecayRule::score_only && stalled)) {
      learning_rate *= options.factor;
    }
  }
};

}  // namespace nmt
