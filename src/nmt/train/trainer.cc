#include "nmt/train/trainer.h"

#include <cmath>
#include <utility>

#include "nmt/errors.h"
#include "nmt/signals.h"
#include "nmt/train/profile_line.h"
#include "nmt/train/progress.h"

namespace nmt {
namespace {

constexpr int kMaxSkippedInARow = 5;

Error diverged(std::string_view sign) {
  return Error("training diverged, and was not saved: {}. Lower -learning_rate or -max_grad_norm", sign);
}

double perplexity_of(kernels::LossTotals loss, TokenCounts tokens) {
  return std::exp(loss.negative_log_likelihood / static_cast<double>(tokens.target));
}

// Two decimals as in OpenNMT, but a diverged run must not make a file name of 300 digits.
std::string format_perplexity(double perplexity) {
  return perplexity < 1e15 ? fmt::format("{:.2f}", perplexity) : fmt::format("{:.2e}", perplexity);
}

}  // namespace

Trainer::Trainer(const TrainOptions& options, nlohmann::json stored_options, const TrainingData& data, Learner& learner,
                 Recorder& recorder, Log& log)
    : options_(options),
      stored_options_(std::move(stored_options)),
      data_(data),
      learner_(learner),
      recorder_(recorder),
      backend_(learner.model().backend()),
      log_(log),
      profiler_(recorder.profiler()),
      state_{.epoch = options.start_epoch,
             .schedule = {options.initial_learning_rate()},
             .corpus = data.train.corpus().fingerprint()} {}

void Trainer::resume(const Checkpoint& checkpoint) {
  TrainingState stored = TrainingState::from_json(checkpoint.training(), checkpoint.path());
  if (stored.corpus != state_.corpus) {
    throw Error(
        "{} cannot be continued: {} and {}, within -src_seq_length and -tgt_seq_length, are not the pairs that it was "
        "trained on. Without -continue, -train_from takes a new corpus",
        checkpoint.path(), options_.train.source, options_.train.target);
  }
  if (stored.iteration >= data_.train.size()) {
    throw Error("{} is damaged: it stopped at batch {} of {}", checkpoint.path(), stored.iteration, data_.train.size());
  }
  if (const auto& rate = stored_options_["learning_rate"]; rate != checkpoint.options().value("learning_rate", rate)) {
    log_.info("-learning_rate replaces the run's current rate of {}", stored.schedule.learning_rate);
    stored.schedule.learning_rate = options_.initial_learning_rate();
  }
  state_ = std::move(stored);
  backend_.set_update_counters(state_.updates);
  for (const StoredMatrix& moment : learner_.optimizer().moments()) checkpoint.load(moment, backend_);
  recorder_.keep_history(state_.step, state_.iteration == 0 ? state_.epoch - 1 : state_.epoch);
  log_.info("Continuing epoch {} after batch {} of {}, at update {}", state_.epoch, state_.iteration,
            data_.train.size(), state_.step);
}

void Trainer::run() {
  if (const auto limit = limit_reached()) {
    log_.warning("Nothing to train: {}. Change that option to go on", *limit);
    return;
  }
  const Signals signals;
  if (backend_.loads_lazily()) rehearse();
  (void)recorder_.take();
  std::optional<std::string> limit;
  while (!limit) {
    run_epoch();
    limit = limit_reached();
  }
  recorder_.finish();
  log_.info("Training ends: {}", *limit);
  if (Signals::stop_request() != 0) throw Stopped(Signals::stop_request());
}

void Trainer::run_epoch() {
  std::optional<double> perplexity;
  try {
    train_epoch();
    if (state_.iteration == data_.train.size()) perplexity = validate();
  } catch (const Error&) {
    log_profile(std::nullopt);
    recorder_.finish();
    throw;
  }
  log_profile(perplexity);
  if (state_.iteration == data_.train.size()) end_epoch(perplexity);
  save("checkpoint");
  (void)recorder_.take();  // the saves after an epoch belong to no profile
}

bool Trainer::must_stop() const { return out_of_steps() || Signals::stop_request() != 0; }

std::optional<std::string> Trainer::limit_reached() const {
  if (Signals::stop_request() != 0)
    return fmt::format("signal {} came, and update {} is saved", Signals::stop_request(), state_.step);
  if (out_of_steps()) return fmt::format("update {} is done, and -max_steps is {}", state_.step, options_.max_steps);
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

void Trainer::rehearse() {
  const profiler::Stopwatch watch;
  learner_.rehearse(data_.train.size() / 2);
  (void)recorder_.take();
  (void)backend_.take_overheads();
  log_.info("A first batch, which loads the device's code and is not trained on, took {:.2f} s", watch.seconds());
}

void Trainer::log_profile(std::optional<double> valid_perplexity) {
  const Covered covered = std::exchange(covered_, {});
  if (profiler_ == nullptr || covered.batches == 0) return;
  EpochProfile epoch = recorder_.take();
  epoch.epoch = state_.epoch;
  epoch.batches = covered.batches;
  epoch.sentences = covered.sentences;
  epoch.tokens = covered.tokens;
  epoch.share = covered.tokens.both() / data_.train.tokens().both();
  epoch.perplexity = perplexity_of({covered.loss}, covered.tokens);
  epoch.valid_perplexity = valid_perplexity;
  log_.info("profile: {}", profile_line(epoch.tree));
  recorder_.report(std::move(epoch));
}

void Trainer::train_epoch() {
  const profiler::Scope scope(profiler_, "train");
  const Batches& batches = data_.train;
  const std::vector<int> order = batches.order(state_.epoch);
  TokenCounts done;
  for (int i = 0; i < state_.iteration; ++i) done.add(batches[order[i]]);
  ProgressBar progress(log_, state_.epoch, batches.size(), done, batches.tokens());

  Interval interval;
  for (bool last = false; !last;) {
    recorder_.begin_step();
    const Batch batch = learner_.update(order[state_.iteration], state_.step, state_.schedule.learning_rate);
    ++state_.step;
    ++state_.iteration;
    ++covered_.batches;
    covered_.sentences += std::ssize(batch);
    covered_.tokens.add(batch);
    interval.tokens.add(batch);
    progress.advance(state_.iteration, batch);

    last = state_.iteration == batches.size() || must_stop();
    const bool due = options_.save_every > 0 && state_.iteration % options_.save_every == 0;
    const bool saves = (Signals::take_save_request() || due) && !last;
    // A report comes before every save, since it is what notices a diverged run.
    if (last || saves || state_.iteration % options_.report_every == 0) report(std::exchange(interval, {}));
    if (saves) {
      const profiler::Scope saving(profiler_, "save");
      save("checkpoint");
    }
  }
}

void Trainer::report(const Interval& interval) {
  const profiler::Scope scope(profiler_, "logging");
  const kernels::LossTotals loss = backend_.take_loss();  // waits for the back end
  const double perplexity = perplexity_of(loss, interval.tokens);
  const double speed = static_cast<double>(interval.tokens.source) / interval.watch.seconds();
  covered_.loss += loss.negative_log_likelihood;
  recorder_.add({state_.step, perplexity, speed});
  log_.info("Epoch {} ; Iteration {}/{} ; Optim {} LR {:.6f} ; Source tokens/s {:.0f} ; Perplexity {}", state_.epoch,
            state_.iteration, data_.train.size(), options_.optim == kernels::UpdateMethod::adam ? "ADAM" : "SGD",
            state_.schedule.learning_rate, speed, format_perplexity(perplexity));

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

std::optional<double> Trainer::validate() {
  if (!data_.valid) return std::nullopt;
  const profiler::Scope scope(profiler_, "valid");
  TokenCounts tokens;
  for (int i = 0; i < data_.valid->size(); ++i) {
    const Batch batch = (*data_.valid)[i];
    learner_.network().score(batch);
    tokens.add(batch);
  }
  const double perplexity = perplexity_of(backend_.take_loss(), tokens);
  log_.info("Validation perplexity: {}", format_perplexity(perplexity));
  if (!std::isfinite(perplexity)) throw diverged("the validation perplexity is not finite");
  return perplexity;
}

void Trainer::end_epoch(std::optional<double> perplexity) {
  const int epoch = state_.epoch++;
  state_.iteration = 0;
  state_.schedule.end_epoch(options_.schedule, epoch, perplexity);
  if (epoch % options_.save_every_epochs != 0 && !limit_reached()) return;
  save(fmt::format("epoch{}{}", epoch, perplexity ? "_" + format_perplexity(*perplexity) : ""));
}

void Trainer::save(const std::string& suffix) {
  const std::string path = fmt::format("{}_{}.safetensors", options_.save_model, suffix);
  save_checkpoint(path, learner_.model(), {stored_options_, state_.to_json(), learner_.optimizer().moments()});
  log_.info("Saved {}", path);
}

}  // namespace nmt
