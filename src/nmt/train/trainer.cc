#include "nmt/train/trainer.h"

#include <cmath>
#include <utility>

#include "nmt/errors.h"
#include "nmt/train/profile_line.h"
#include "nmt/train/progress.h"

namespace nmt {
namespace {

constexpr int kMaxSkippedInARow = 5;

Network plan_network(Model& model, const TrainingData& data, profiler::Profiler* profiler) {
  Capacity capacity;
  const auto include = [&](const Batches& batches) {
    for (int i = 0; i < batches.size(); ++i) capacity.include(model.backend(), batches[i]);
  };
  include(data.train);
  model.allocate_gradients(std::max(capacity.source.rows, capacity.target.rows));
  if (data.valid) include(*data.valid);
  return {model, capacity, kernels::Purpose::training, profiler};
}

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

Trainer::Trainer(const TrainOptions& options, nlohmann::json stored_options, const TrainingData& data, Model& model,
                 Log& log)
    : options_(options),
      stored_options_(std::move(stored_options)),
      data_(data),
      model_(model),
      backend_(model.backend()),
      log_(log),
      profiler_(options.profiler ? std::make_unique<profiler::Profiler>() : nullptr),
      network_(plan_network(model, data, profiler_.get())),
      optimizer_(model, options.optim, options.max_grad_norm),
      state_{.epoch = options.start_epoch,
             .schedule = {options.initial_learning_rate()},
             .corpus = data.train.corpus().fingerprint()} {
  backend_.set_profiler(profiler_.get());
}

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
  for (const StoredMatrix& moment : optimizer_.moments()) checkpoint.load(moment, backend_);
  log_.info("Continuing epoch {} after batch {} of {}, at update {}", state_.epoch, state_.iteration,
            data_.train.size(), state_.step);
}

void Trainer::run() {
  if (const auto limit = limit_reached()) {
    log_.warning("Nothing to train: {}. Change that option to go on", *limit);
    return;
  }
  if (backend_.loads_lazily()) rehearse();
  std::optional<std::string> limit;
  while (!limit) {
    train_epoch();
    const bool complete = state_.iteration == data_.train.size();
    const std::optional<double> perplexity = complete ? validate() : std::nullopt;
    if (profiler_) log_profile();
    if (complete) end_epoch(perplexity);
    save("checkpoint");
    limit = limit_reached();
  }
  log_.info("Training ends: {}", *limit);
}

std::optional<std::string> Trainer::limit_reached() const {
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

// A batch without an update, whose loss and profile are dropped.
void Trainer::rehearse() {
  const profiler::Stopwatch watch;
  network_.train(data_.train[data_.train.size() / 2], {options_.model.dropout}, options_.label_smoothing,
                 Write::overwrite);
  backend_.take_loss();
  if (profiler_) profiler_->reset();
  (void)backend_.take_overheads();
  log_.info("A first batch, which loads the device's code and is not trained on, took {:.2f} s", watch.seconds());
}

void Trainer::log_profile() {
  log_.info("{}", profile_line(profiler_->tree()));
  profiler_->reset();
  if (const std::string overheads = backend_.take_overheads(); !overheads.empty()) log_.info("{}", overheads);
}

void Trainer::train_epoch() {
  const profiler::Scope scope(profiler_.get(), "train");
  const Batches& batches = data_.train;
  const std::vector<int> order = batches.order(state_.epoch);
  TokenCounts done;
  TokenCounts total;
  for (int i = 0; i < batches.size(); ++i) {
    if (i == state_.iteration) done = total;
    total.add(batches[order[i]]);
  }
  ProgressBar progress(log_, state_.epoch, batches.size(), done, total);

  Interval interval;
  for (bool last = false; !last;) {
    const Batch batch = batches[order[state_.iteration]];
    train_batch(batch);
    interval.tokens.add(batch);
    progress.advance(state_.iteration, batch);

    last = state_.iteration == batches.size() || out_of_steps();
    const bool saves = !last && options_.save_every > 0 && state_.iteration % options_.save_every == 0;
    // A report comes before every save, since it is what notices a diverged run.
    if (last || saves || state_.iteration % options_.report_every == 0) report(std::exchange(interval, {}));
    if (saves) {
      const profiler::Scope saving(profiler_.get(), "save");
      save("checkpoint");
    }
  }
}

void Trainer::train_batch(const Batch& batch) {
  const DropoutDraw dropout{options_.model.dropout, static_cast<std::uint64_t>(options_.seed), state_.step};
  network_.train(batch, dropout, options_.label_smoothing, Write::overwrite);
  const profiler::Scope scope(profiler_.get(), "optimizer");
  optimizer_.step(state_.schedule.learning_rate, static_cast<int>(batch.size()));
  ++state_.step;
  ++state_.iteration;
}

void Trainer::report(const Interval& interval) {
  const double perplexity = perplexity_of(backend_.take_loss(), interval.tokens);  // waits for the back end
  log_.info("Epoch {} ; Iteration {}/{} ; Optim {} LR {:.6f} ; Source tokens/s {:.0f} ; Perplexity {}", state_.epoch,
            state_.iteration, data_.train.size(), options_.optim == kernels::UpdateMethod::adam ? "ADAM" : "SGD",
            state_.schedule.learning_rate, static_cast<double>(interval.tokens.source) / interval.watch.seconds(),
            format_perplexity(perplexity));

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
  const profiler::Scope scope(profiler_.get(), "valid");
  TokenCounts tokens;
  for (int i = 0; i < data_.valid->size(); ++i) {
    const Batch batch = (*data_.valid)[i];
    network_.score(batch);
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
  save_checkpoint(path, model_, {stored_options_, state_.to_json(), optimizer_.moments()});
  log_.info("Saved {}", path);
}

}  // namespace nmt
