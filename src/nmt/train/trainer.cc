#include "nmt/train/trainer.h"

#include <cmath>
#include <filesystem>
#include <utility>

#include "nmt/analysis/findings.h"
#include "nmt/base/errors.h"
#include "nmt/io/file.h"
#include "nmt/profile/rank_spread.h"
#include "nmt/run/checkpoint_names.h"
#include "nmt/train/resume.h"

namespace nmt {
namespace {

constexpr int kMaxSkippedInARow = 5;

double perplexity_of(double loss, TokenCounts tokens) { return std::exp(loss / static_cast<double>(tokens.target)); }

QualityPoint quality_of(const Validation& validation) {
  QualityPoint point{.epoch = validation.epoch, .step = validation.step, .perplexity = validation.perplexity()};
  if (validation.metric == ValidationMetric::bleu) point.bleu = validation.translation_score;
  if (validation.metric == ValidationMetric::chrf) point.chrf = validation.translation_score;
  return point;
}

Error diverged(std::string_view sign) {
  return Error("training diverged, and was not saved: {}. Lower -learning_rate or -max_grad_norm", sign);
}

}  // namespace

Trainer::Trainer(const RunContext& run, const TrainingData& data, Learner& learner, Recorder& recorder, RunClaim* claim)
    : options_(run.job.options),
      stored_options_(run.job.stored_options),
      log_(run.log),
      observers_(run.observers),
      data_(data),
      learner_(learner),
      recorder_(recorder),
      ranks_(learner.ranks()),
      backend_(learner.model().backend()),
      profiler_(recorder.profiler()),
      state_(initial_state(options_, data)),
      keeper_(run.job, claim, learner, state_, run.observers, data.train.corpus().longest_source()),
      stop_(run.job, state_, run.stop, ranks_) {
  if (data.valid) validator_.emplace(options_, *data.valid, data.set_names.size(), learner, profiler_);
}

void Trainer::resume(const Checkpoint& checkpoint) {
  state_ = resumed_state(checkpoint, options_, data_, log_);
  backend_.set_update_counters(state_.updates);
  for (const StoredMatrix& matrix : learner_.stored()) checkpoint.load(matrix, backend_);
  if (ranks_.sum(keeper_.holds_start() ? 1 : 0) == 0) {
    // The new prefix has neither a best checkpoint nor any of this run's to delete.
    state_.best_cost.reset();
    state_.kept.clear();
  }
  recorder_.keep_history(state_.step, state_.iteration == 0 ? state_.epoch - 1 : state_.epoch);
  log_.info("Continuing epoch {} after iteration {} of {}, at update {}", state_.epoch, state_.iteration,
            data_.train.updates(), state_.step);
}

// An epoch's own file is written before the best and the latest, so the run may have been cut off in between.
void Trainer::restore_missing_files() {
  if (state_.best_cost && state_.validations_since_best == 0) keeper_.schedule_best_save();
  keeper_.schedule_latest_save();
  keeper_.save_scheduled();
}

void Trainer::inherit_best_score(const Checkpoint& checkpoint) {
  if (ranks_.sum(keeper_.owns_prefix() ? 1 : 0) == 0) return;
  const TrainingState earlier = TrainingState::from_json(checkpoint.training(), checkpoint.path());
  const bool same_metric =
      checkpoint.options().value("validation_metric", nlohmann::json()) == stored_options_["validation_metric"];
  const std::string best = checkpoint_path(options_.save_model, kBestSuffix);
  if (same_metric && earlier.validation_set == state_.validation_set && earlier.best_cost) {
    state_.best_cost = earlier.best_cost;
    state_.best_loss = earlier.best_loss;
  } else if (validator_ && ranks_.is_root() && std::filesystem::exists(best)) {
    log_.warning("{} was chosen by another validation set or metric, so this run replaces it. It is kept as {}", best,
                 keep_copy(best));
  }
}

TrainingResult Trainer::run() try {
  if (stop_.limit_reached()) {
    TrainingResult result = stop_.result();
    result.ending = TrainingResult::Ending::nothing_to_train;
    return result;
  }
  observers_.notify(&TrainingObserver::on_start, state_.step);
  // With several ranks, code that loads during an all-reduce would wait for it with no deadline.
  if (backend_.traits().loads_lazily && (options_.profiler.enabled() || ranks_.size() > 1)) warm_up();
  if (validator_ && state_.step == 0 && !options_.train_from.empty()) score_start(*validator_);
  ranks_.barrier();
  (void)recorder_.take();
  do {
    run_epoch();
    sync_requests();         // This also holds the other ranks until the saves are done.
    (void)recorder_.take();  // The saves belong to no profile.
  } while (!stop_.must_stop());
  recorder_.finish();

  TrainingResult result = stop_.result();
  if (start_is_best_) {
    log_.warning(
        "No validation beat the starting model, so {} is that model{}", result.best_checkpoint,
        options_.hold_out > 0
            ? ". Held-out pairs favour it if it was trained on them. Then name validation files that are new to it"
            : "");
  }
  observers_.notify(&TrainingObserver::on_end, result);
  ranks_.barrier();  // A launcher ends every rank as soon as one exits with a failure.
  return result;
} catch (const std::runtime_error&) {
  recorder_.finish();
  throw;
}

void Trainer::sync_requests(profiler::Profiler* profiler) {
  if (stop_.sync_requests(keeper_.latest_is_stale(), profiler)) keeper_.schedule_latest_save();
}

void Trainer::warm_up() {
  const profiler::Stopwatch watch;
  const int batches = learner_.warm_up() + (validator_ ? validator_->warm_up() : 0);
  (void)recorder_.take();  // This waits for the device's times.
  (void)backend_.take_overheads();
  log_.info("Warm-up: {} batches, one of each shape, loaded the device's code in {:.2f} s. They are not trained on",
            batches, watch.seconds());
}

void Trainer::run_epoch() {
  try {
    train_epoch();
  } catch (const Error&) {
    report_profile(/*with_other_ranks=*/false);
    throw;
  }
  report_profile(/*with_other_ranks=*/true);
  if (epoch_is_done()) end_epoch();
  keeper_.schedule_latest_save();
  keeper_.save_scheduled();
}

bool Trainer::validation_is_due() const {
  return validator_ && (epoch_is_done() || (options_.valid_every > 0 && state_.step % options_.valid_every == 0));
}

void Trainer::train_epoch() {
  const std::vector<int> order = data_.train.order(state_.epoch);
  EpochStart start{state_.epoch, data_.train.updates(), data_.train.epoch_tokens(state_.epoch)};
  for (int i = 0; i < state_.iteration; ++i) start.tokens_done += data_.train.group_tokens(order[i]);
  observers_.notify(&TrainingObserver::on_epoch_start, start);
  do {
    train_until_validation(order);
    if (!validator_ || !validation_is_due()) continue;
    validate(*validator_);
    if (!epoch_is_done()) sync_requests();
  } while (!epoch_is_done() && !stop_.must_stop());
  observers_.notify(&TrainingObserver::on_epoch_end);
}

void Trainer::train_until_validation(const std::vector<int>& order) {
  const profiler::Scope scope(profiler_, "train");
  // Saves wait for a validation that is due, so a run that resumes from them never misses it.
  keeper_.save_scheduled(profiler_);
  validation_.reset();

  SinceLastReport since_report;
  const std::int64_t first_step = state_.step;
  try {
    for (bool last = false; !last;) {
      train_update(order[state_.iteration], since_report);
      sync_requests(profiler_);
      last = epoch_is_done() || validation_is_due() || stop_.must_stop();
      if (options_.save_every > 0 && state_.iteration % options_.save_every == 0) keeper_.schedule_latest_save();
      // A report comes before every save, since it is what notices a diverged run.
      if (last || keeper_.latest_is_scheduled() || state_.iteration % options_.report_every == 0) {
        report(std::exchange(since_report, {}));
      }
      if (!last) keeper_.save_scheduled(profiler_);
    }
  } catch (const kernels::RankLost&) {
    if (state_.step == first_step || (!epoch_is_done() && !validation_is_due())) save_after_rank_failure();
    throw;
  }
}

double Trainer::rate_after(std::int64_t done) const {
  return state_.schedule.rate_after(options_.schedule, done, options_.planned_updates(data_.train));
}

void Trainer::train_update(int group, SinceLastReport& since_report) {
  const BatchShape shape = data_.train.group_shape(group);
  recorder_.begin_step(state_.step + 1, shape);
  const profiler::Stopwatch watch;
  if (!has_updated_) {
    first_step_ = state_.step;
    training_ = watch;
  }
  progress_.sentences += learner_.update(group, state_.step, rate_after(state_.step));
  // The first update touches fresh memory, which says nothing of the machine's noise.
  if (std::exchange(has_updated_, true)) recorder_.add(shape, watch.seconds());
  ++state_.step;
  ++state_.iteration;
  const TokenCounts tokens = shape.tokens;
  ++progress_.updates;
  progress_.batches += std::ssize(data_.train.group(group));
  progress_.tokens += tokens;
  since_report.tokens += tokens;
  observers_.notify(&TrainingObserver::on_update, state_.iteration, tokens);
  if (observers_.want_running_profile() && training_.seconds() >= next_progress_) tell_progress(since_report);
}

void Trainer::tell_progress(SinceLastReport& since_report) {
  const profiler::Scope scope(profiler_, "logging");
  RunningProgress progress{state_.epoch, options_.end_epoch, state_.iteration, data_.train.updates(), state_.step};
  if (ranks_.size() == 1) {
    since_report.loss += backend_.take_loss().negative_log_likelihood;  // This waits for the back end.
    progress.perplexity = perplexity_of(since_report.loss, since_report.tokens);
  }
  progress.seconds = training_.seconds();
  progress.seconds_left =
      stop_.seconds_left(data_.train.updates(), progress.seconds / static_cast<double>(state_.step - first_step_));
  progress.source_tokens_per_second = static_cast<double>(since_report.tokens.source) / since_report.watch.seconds();
  next_progress_ = progress.seconds + 1;
  observers_.notify(&TrainingObserver::on_progress, progress);
  observers_.notify(&TrainingObserver::on_running_profile, recorder_.running_total());
}

// An update is applied only once its all-reduce is complete, so the weights are whole. A split model has lost a shard.
void Trainer::save_after_rank_failure() {
  if (learner_.model().split() != nullptr) return;
  state_.updates = backend_.update_counters();
  if (state_.updates.skipped_in_a_row > 0) return;
  keeper_.schedule_latest_save();
  keeper_.save_scheduled();
}

void Trainer::report(const SinceLastReport& since_report) {
  const profiler::Scope scope(profiler_, "logging");
  // Taking the loss waits for the back end.
  const double loss = ranks_.sum(since_report.loss + backend_.take_loss().negative_log_likelihood);
  const double perplexity = perplexity_of(loss, since_report.tokens);
  const double speed = static_cast<double>(since_report.tokens.source) / since_report.watch.seconds();
  progress_.loss += loss;
  recorder_.add(CurvePoint{state_.step, perplexity, speed});
  observers_.notify(&TrainingObserver::on_report, IterationReport{.epoch = state_.epoch,
                                                                  .iteration = state_.iteration,
                                                                  .iterations = data_.train.updates(),
                                                                  .step = state_.step,
                                                                  .method = options_.optim,
                                                                  .learning_rate = rate_after(state_.step - 1),
                                                                  .source_tokens_per_second = speed,
                                                                  .perplexity = perplexity,
                                                                  .sampled_softmax = options_.sampled_softmax,
                                                                  .sparse_gradient = options_.sparse_gradient});
  if (observers_.want_running_profile()) {
    observers_.notify(&TrainingObserver::on_running_profile, recorder_.running_total());
  }

  const kernels::UpdateCounters before = std::exchange(state_.updates, backend_.update_counters());
  const std::int64_t skipped = state_.updates.skipped - before.skipped;
  if (state_.updates.skipped_in_a_row >= kMaxSkippedInARow) {
    throw diverged(
        fmt::format("the gradients of the last {} updates were not finite", state_.updates.skipped_in_a_row));
  }
  if (skipped > 0) {
    log_.warning("Updates skipped because their gradients were not finite: {}, and {} in the whole run", skipped,
                 state_.updates.skipped);
  } else if (!std::isfinite(perplexity)) {
    throw diverged("its perplexity is not finite");  // Saturated units can keep the gradients finite.
  }
}

void Trainer::notify_of_sets(const Validation& validation) const {
  for (std::size_t i = 0; i < validation.sets.size(); ++i)
    observers_.notify(&TrainingObserver::on_set_validation, data_.set_names[i], validation.sets[i]);
}

void Trainer::validate(Validator& validator) {
  const Validation& validation = validation_.emplace(validator.run(state_.epoch, state_.step, log_));
  observers_.notify(&TrainingObserver::on_validation, validation);
  notify_of_sets(validation);
  if (!std::isfinite(validation.perplexity())) {
    validation_.reset();
    throw diverged("the validation perplexity is not finite");
  }
  recorder_.add(quality_of(validation));
  const bool is_best = keep_if_best(validation);
  state_.validations_since_best = is_best ? 0 : state_.validations_since_best + 1;
  start_is_best_ = start_is_best_ && !is_best;
}

// Forgetting shows against these scores, and only a better model replaces the one that the run starts from.
void Trainer::score_start(Validator& validator) {
  const Validation validation = validator.run(state_.epoch - 1, 0, log_);
  observers_.notify(&TrainingObserver::on_validation, validation);
  notify_of_sets(validation);
  start_is_best_ = std::isfinite(validation.perplexity()) && keep_if_best(validation);
  keeper_.save_scheduled();
}

bool Trainer::keep_if_best(const Validation& validation) {
  const bool wins_tie = validation.cost() == state_.best_cost && validation.loss < state_.best_loss;
  if (state_.best_cost && validation.cost() >= *state_.best_cost && !wins_tie) return false;
  state_.best_cost = validation.cost();
  state_.best_loss = validation.loss;
  keeper_.schedule_best_save();
  return true;
}

void Trainer::report_profile(bool with_other_ranks) {
  const EpochProgress progress = std::exchange(progress_, {});
  if (!options_.profiler.enabled() || progress.batches == 0) return;
  EpochProfile epoch = recorder_.take();
  if (with_other_ranks && ranks_.size() > 1) epoch = merge_ranks(epoch, progress.updates, ranks_);
  epoch.epoch = state_.epoch;
  epoch.batches = progress.batches;
  epoch.sentences = progress.sentences;
  epoch.tokens = progress.tokens;
  epoch.share = progress.tokens.both() / data_.train.epoch_tokens(state_.epoch).both();
  epoch.perplexity = perplexity_of(progress.loss, progress.tokens);
  if (validation_) epoch.valid_perplexity = validation_->perplexity();
  observers_.notify(&TrainingObserver::on_profile, epoch);
  report_with_findings(epoch, recorder_, log_);
}

void Trainer::end_epoch() {
  const int epoch = state_.epoch++;
  state_.iteration = 0;
  const std::optional<double> cost = validation_ ? std::optional(validation_->cost()) : std::nullopt;
  if (options_.decays() && state_.schedule.end_epoch(options_.schedule, epoch, cost) &&
      options_.schedule.method == DecayMethod::restart) {
    learner_.optimizer().restart();
    state_.updates = backend_.update_counters();
  }
  const bool is_due = options_.save_every_epochs > 0 && epoch % options_.save_every_epochs == 0;
  if (!is_due && !stop_.limit_reached()) return;
  keeper_.keep_epoch(epoch, validation_ ? std::optional(validation_->score()) : std::nullopt);
}

}  // namespace nmt
