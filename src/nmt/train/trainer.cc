#include "nmt/train/trainer.h"

#include <array>
#include <cmath>
#include <filesystem>
#include <utility>

#include "nmt/errors.h"
#include "nmt/profile/rank_spread.h"
#include "nmt/signals.h"
#include "nmt/system.h"
#include "nmt/train/profile_line.h"

namespace nmt {
namespace {

constexpr int kMaxSkippedInARow = 5;

double perplexity_of(kernels::LossTotals loss, TokenCounts tokens) {
  return std::exp(loss.negative_log_likelihood / static_cast<double>(tokens.target));
}

constexpr std::array kOptimizerNames{"SGD", "ADAM", "ADAGRAD", "ADADELTA"};

}  // namespace

Trainer::Trainer(const TrainOptions& options, nlohmann::json stored_options, const TrainingData& data, Learner& learner,
                 Recorder& recorder, Monitor& monitor, RunClaim* claim, Log& log)
    : options_(options),
      stored_options_(std::move(stored_options)),
      data_(data),
      learner_(learner),
      recorder_(recorder),
      monitor_(monitor),
      claim_(claim),
      ranks_(learner.ranks()),
      backend_(learner.model().backend()),
      log_(log),
      profiler_(recorder.profiler()),
      state_{.epoch = options.start_epoch,
             .schedule = {options.initial_learning_rate()},
             .group_size = data.train.group_size(),
             .corpus = data.train.corpus().fingerprint()} {
  if (data.valid) state_.validation_set = data.valid->corpus().fingerprint();
  if (data.valid) validator_.emplace(options, *data.valid, learner, profiler_, log);
}

void Trainer::resume(const Checkpoint& checkpoint) {
  TrainingState stored = TrainingState::from_json(checkpoint.training(), checkpoint.path());
  if (stored.corpus != state_.corpus) {
    throw Error(
        "{} cannot be continued: the pairs of {}, within -src_seq_length and -tgt_seq_length, "
        "are not the pairs that it was trained on. Without -continue, -train_from takes a new corpus",
        checkpoint.path(), options_.data.empty() ? options_.train.name() : options_.data);
  }
  if (stored.group_size == 0) {  // from before processes were counted in
    const nlohmann::json count = checkpoint.options().value("accum_count", nlohmann::json());
    stored.group_size = count.is_number_unsigned() ? count.get<int>() : 1;
  }
  if (stored.group_size != state_.group_size) {
    throw UsageError("{} cannot be continued with -accum_count {} and {} process(es): their product must stay {}",
                     checkpoint.path(), options_.batches.accum_count, ranks_.size(), stored.group_size);
  }
  if (stored.iteration >= data_.train.groups()) {
    throw Error("{} is damaged: it stopped at batch {} of {}", checkpoint.path(), stored.iteration,
                data_.train.groups());
  }
  if (const auto& rate = stored_options_["learning_rate"]; rate != checkpoint.options().value("learning_rate", rate)) {
    log_.info("-learning_rate replaces the run's current rate of {}", stored.schedule.learning_rate);
    stored.schedule.learning_rate = options_.initial_learning_rate();
  }
  if (std::exchange(stored.validation_set, state_.validation_set) != state_.validation_set && stored.best_cost) {
    log_.warning("The validation set has changed, so the best score and the patience start afresh");
    stored.best_cost = stored.schedule.last_cost = std::nullopt;
    stored.validations_since_best = 0;
  }
  state_ = std::move(stored);
  backend_.set_update_counters(state_.updates);
  for (const StoredMatrix& matrix : learner_.stored()) checkpoint.load(matrix, backend_);
  if (ranks_.sum(claim_ != nullptr && claim_->holds_start() ? 1 : 0) == 0) {
    // The new prefix has neither a best checkpoint nor any of this run's to delete.
    state_.best_cost.reset();
    state_.kept.clear();
  }
  recorder_.keep_history(state_.step, state_.iteration == 0 ? state_.epoch - 1 : state_.epoch);
  log_.info("Continuing epoch {} after iteration {} of {}, at update {}", state_.epoch, state_.iteration,
            data_.train.groups(), state_.step);
}

void Trainer::run() {
  if (const auto limit = limit_reached()) {
    log_.warning("Nothing to train: {}. Change that option to go on", *limit);
    return;
  }
  const Signals signals;
  monitor_.start_at(state_.step);
  // With several ranks, code that loads during an all-reduce would wait for it with no deadline.
  if (backend_.traits().loads_lazily && (options_.profiler.enabled() || ranks_.size() > 1)) warm_up();
  ranks_.barrier();
  (void)recorder_.take();
  std::optional<std::string> limit;
  while (!limit) {
    run_epoch();
    agree();                 // it also holds the other ranks until the saves are done
    (void)recorder_.take();  // these belong to no profile
    limit = limit_reached();
    if (!limit) limit = interruption();
  }
  recorder_.finish();
  log_.info("Training ends: {}", *limit);
  ranks_.barrier();  // a launcher ends all at the first status that is not 0
  if (requests_.stop_signal != 0) throw Stopped(requests_.stop_signal);
}

void Trainer::run_epoch() {
  try {
    train_epoch();
  } catch (const Error&) {
    log_profile(/*with_other_ranks=*/false);
    recorder_.finish();
    throw;
  }
  log_profile(/*with_other_ranks=*/true);
  if (epoch_is_done()) end_epoch();
  if (std::exchange(best_is_unsaved_, false)) save("best");
  save("checkpoint");
  save_is_due_ = false;
}

// Unlike a limit, it comes at a time that no rerun repeats, so it must change nothing but when the run is saved.
std::optional<std::string> Trainer::interruption() const {
  if (requests_.stop_signal != 0)
    return fmt::format("signal {} came, and update {} is saved", requests_.stop_signal, state_.step);
  if (requests_.out_of_time) {
    return fmt::format("-time_limit {} has passed, and update {} is saved", options_.time_limit, state_.step);
  }
  return std::nullopt;
}

void Trainer::agree(profiler::Profiler* profiler) {
  const auto passed = [](double minutes, double seconds) { return minutes > 0 && seconds >= 60 * minutes; };
  const Requests mine{
      Signals::stop_request(), passed(options_.time_limit, seconds_since_start()),
      Signals::take_save_request() || (ranks_.is_root() && passed(options_.save_every_minutes, since_save_.seconds()))};
  for (const Requests& other : ranks_.all_gather_values(mine, profiler)) {
    requests_ = {std::max(requests_.stop_signal, other.stop_signal), requests_.out_of_time || other.out_of_time};
    save_is_due_ = save_is_due_ || other.save;
  }
}

std::optional<std::string> Trainer::limit_reached() const {
  if (options_.early_stopping > 0 && state_.validations_since_best >= options_.early_stopping) {
    return fmt::format("{} validations brought no new best, and -early_stopping is {}", state_.validations_since_best,
                       options_.early_stopping);
  }
  if (options_.max_steps > 0 && state_.step >= options_.max_steps)
    return fmt::format("update {} is done, and -max_steps is {}", state_.step, options_.max_steps);
  if (options_.end_epoch > 0 && state_.epoch > options_.end_epoch) {
    return fmt::format("epoch {} is {}, and -end_epoch is {}", state_.iteration == 0 ? state_.epoch - 1 : state_.epoch,
                       state_.iteration == 0 ? "done" : "under way", options_.end_epoch);
  }
  if (state_.schedule.learning_rate < options_.schedule.min_learning_rate) {
    return fmt::format("the learning rate is {:g}, and -min_learning_rate is {}", state_.schedule.learning_rate,
                       options_.schedule.min_learning_rate);
  }
  return std::nullopt;
}

void Trainer::warm_up() {
  const profiler::Stopwatch watch;
  const int batches = learner_.warm_up() + (validator_ ? validator_->warm_up() : 0);
  (void)recorder_.take();  // waits for the device's times
  (void)backend_.take_overheads();
  log_.info("A warm-up on {} batches, which loads the device's code and changes no weight, took {:.2f} s", batches,
            watch.seconds());
}

void Trainer::log_profile(bool with_other_ranks) {
  const Covered covered = std::exchange(covered_, {});
  if (!options_.profiler.enabled() || covered.batches == 0) return;
  EpochProfile epoch = recorder_.take();
  if (with_other_ranks && ranks_.size() > 1) epoch = merge_ranks(ranks_.all_gather(pack_profile(epoch), nullptr));
  epoch.epoch = state_.epoch;
  epoch.batches = covered.batches;
  epoch.sentences = covered.sentences;
  epoch.tokens = covered.tokens;
  epoch.share = covered.tokens.both() / data_.train.tokens().both();
  epoch.perplexity = perplexity_of({covered.loss}, covered.tokens);
  if (validation_) epoch.valid_perplexity = validation_->perplexity;
  log_.info("profile: {}", profile_line(epoch.tree));
  recorder_.report(std::move(epoch));
}

bool Trainer::validation_is_due() const {
  return validator_ && (epoch_is_done() || (options_.valid_every > 0 && state_.step % options_.valid_every == 0));
}

void Trainer::train_epoch() {
  const std::vector<int> order = data_.train.order(state_.epoch);
  TokenCounts done;
  for (int i = 0; i < state_.iteration; ++i) done += data_.train.group_tokens(order[i]);
  ProgressBar progress(log_, state_.epoch, data_.train.groups(), done, data_.train.tokens());
  do {
    train_stretch(order, progress);
    if (!validation_is_due()) continue;
    validate();
    if (!epoch_is_done()) agree();
  } while (!epoch_is_done() && !must_stop());
}

void Trainer::train_stretch(const std::vector<int>& order, ProgressBar& progress) {
  const profiler::Scope scope(profiler_, "train");
  const auto save_within = [&](const std::string& suffix) {
    const profiler::Scope saving(profiler_, "save");
    save(suffix);
  };
  // Saves wait for a validation that is due, so a run that resumes from them never misses it.
  if (std::exchange(best_is_unsaved_, false)) save_within("best");
  if (std::exchange(save_is_due_, false)) save_within("checkpoint");
  validation_.reset();

  Interval interval;
  const std::int64_t first_step = state_.step;
  for (bool last = false; !last;) try {
      train_update(order[state_.iteration], interval, progress);
      agree(profiler_);
      last = epoch_is_done() || validation_is_due() || must_stop();
      save_is_due_ = save_is_due_ || (options_.save_every > 0 && state_.iteration % options_.save_every == 0);
      // A report comes before every save, since it is what notices a diverged run.
      if (last || save_is_due_ || state_.iteration % options_.report_every == 0) report(std::exchange(interval, {}));
      if (!last && std::exchange(save_is_due_, false)) save_within("checkpoint");
    } catch (const kernels::RankLost&) {
      if (state_.step == first_step || (!epoch_is_done() && !validation_is_due())) save_after_loss();
      throw;
    }
}

// An update is applied only once its exchange is complete, so the weights are whole.
void Trainer::save_after_loss() {
  state_.updates = backend_.update_counters();
  if (state_.updates.skipped_in_a_row == 0) save("checkpoint");
}

void Trainer::train_update(int group, Interval& interval, ProgressBar& progress) {
  recorder_.begin_step();
  covered_.sentences += learner_.update(group, state_.step, state_.schedule.rate_after(options_.schedule, state_.step));
  ++state_.step;
  ++state_.iteration;
  const TokenCounts tokens = data_.train.group_tokens(group);
  covered_.batches += std::ssize(data_.train.group(group));
  covered_.tokens += tokens;
  interval.tokens += tokens;
  progress.advance(state_.iteration, tokens);
}

void Trainer::report(const Interval& interval) {
  const profiler::Scope scope(profiler_, "logging");
  const kernels::LossTotals loss{ranks_.sum(backend_.take_loss().negative_log_likelihood)};  // waits for the back end
  const double perplexity = perplexity_of(loss, interval.tokens);
  const double speed = static_cast<double>(interval.tokens.source) / interval.watch.seconds();
  const double rate = state_.schedule.rate_after(options_.schedule, state_.step - 1);
  covered_.loss += loss.negative_log_likelihood;
  recorder_.add({state_.step, perplexity, speed});
  Figures figures{{"epoch", state_.epoch},        {"step", state_.step},
                  {"learning_rate", rate},        {"source_tokens_per_second", speed},
                  {"loss", std::log(perplexity)}, {"perplexity", perplexity}};
  if (options_.sampled_softmax > 0) figures.emplace_back("sampled_softmax", options_.sampled_softmax);
  log_.event(
      "iteration", figures,
      fmt::format("Epoch {} ; Iteration {}/{} ; Optim {} LR {:.6f} ; Source tokens/s {:.0f} ; Perplexity {}{}",
                  state_.epoch, state_.iteration, data_.train.groups(),
                  kOptimizerNames.at(static_cast<std::size_t>(options_.optim)), rate, speed, format_score(perplexity),
                  options_.sampled_softmax > 0 ? fmt::format(" ; Sampled softmax {}", options_.sampled_softmax) : ""));
  monitor_.publish("train", state_.step, figures);
  if (monitor_.serves()) monitor_.publish(recorder_.running_total());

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
    throw diverged("its perplexity is not finite");  // saturated units can keep the gradients finite
  }
}

void Trainer::validate() {
  if (!validator_) return;
  validation_ = validator_->run(state_.epoch, state_.step);
  monitor_.publish("valid", state_.step, validation_->figures);
  best_is_unsaved_ = !state_.best_cost || validation_->cost < *state_.best_cost;
  if (best_is_unsaved_) state_.best_cost = validation_->cost;
  state_.validations_since_best = best_is_unsaved_ ? 0 : state_.validations_since_best + 1;
}

void Trainer::end_epoch() {
  const int epoch = state_.epoch++;
  state_.iteration = 0;
  const std::optional<double> cost = validation_ ? std::optional(validation_->cost) : std::nullopt;
  if (options_.decays() && state_.schedule.end_epoch(options_.schedule, epoch, cost) &&
      options_.schedule.method == DecayMethod::restart) {
    learner_.optimizer().restart();
    state_.updates = backend_.update_counters();
  }
  if (epoch % options_.save_every_epochs != 0 && !limit_reached()) return;

  std::vector<std::string>& kept = state_.kept;
  kept.push_back(fmt::format("epoch{}{}", epoch, validation_ ? "_" + format_score(validation_->score) : ""));
  const auto surplus =
      options_.keep_checkpoints > 0 ? std::max<std::ptrdiff_t>(0, std::ssize(kept) - options_.keep_checkpoints) : 0;
  const std::vector<std::string> old(kept.begin(), kept.begin() + surplus);
  kept.erase(kept.begin(), kept.begin() + surplus);
  save(kept.back());
  if (claim_ == nullptr) return;
  for (const std::string& suffix : old) {
    std::error_code already_gone;
    std::filesystem::remove(options_.checkpoint_path(suffix), already_gone);
  }
}

void Trainer::save(const std::string& suffix) {
  if (claim_ == nullptr) return;
  const std::string path = options_.checkpoint_path(suffix);
  save_checkpoint(path, learner_.model(), {stored_options_, state_.to_json(), learner_.stored()});
  claim_->saved(path);
  log_.info("Saved {}", path);
  if (suffix == "checkpoint") since_save_ = {};
}

}  // namespace nmt
