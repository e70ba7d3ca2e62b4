#include "nmt/train/resume.h"

#include <utility>
#include "nmt/base/errors.h"

namespace nmt {

TrainingState initial_state(const TrainOptions& options, const TrainingData& data) {
  return {.epoch = options.start_epoch,
          .schedule = {options.initial_learning_rate()},
          .group_size = data.train.group_size(),
          .corpus = data.train.corpus().fingerprint(),
          .validation_set = data.valid ? data.valid->corpus().fingerprint() : "",
          .reading_rules = options.choice.rules};
}

TrainingState resumed_state(const Checkpoint& checkpoint, const TrainOptions& options, const TrainingData& data,
                            Log& log) {
  const TrainingState fresh = initial_state(options, data);
  TrainingState stored = TrainingState::from_json(checkpoint.training(), checkpoint.path());
  if (stored.corpus != fresh.corpus) {
    throw Error(
        "{} cannot be continued: the pairs of {}, within -src_seq_length and -tgt_seq_length, "
        "are not the pairs that it was trained on. Without -continue, -train_from takes a new corpus",
        checkpoint.path(), options.data.empty() ? options.train.name() : options.data);
  }
  stored.group_size = fresh.group_size;
  if (stored.iteration >= data.train.updates()) {
    throw Error("{} is damaged: it stopped at batch {} of {}", checkpoint.path(), stored.iteration,
                data.train.updates());
  }
  if (const nlohmann::json rate = options.initial_learning_rate();
      rate != checkpoint.options().value("learning_rate", rate)) {
    log.info("-learning_rate replaces the run's current rate of {}", stored.schedule.learning_rate);
    stored.schedule.learning_rate = options.initial_learning_rate();
  }
  if (const nlohmann::json end = options.end_epoch; options.schedule.rule == DecayRule::linear &&
                                                    end != checkpoint.options().value("end_epoch", end) &&
                                                    stored.epoch <= options.end_epoch) {
    log.info("-end_epoch moves the end of the linear decay, so the rate goes on from {:g}",
             stored.schedule.rate_after(options.schedule, stored.step, options.planned_updates(data.train)));
  }
  if (std::exchange(stored.validation_set, fresh.validation_set) != fresh.validation_set && stored.best_cost) {
    log.warning("The validation set has changed, so the best score and the patience start afresh");
    stored.best_cost = stored.schedule.last_cost = std::nullopt;
    stored.validations_since_best = 0;
  }
  return stored;
}

}  // namespace nmt
