#include "nmt/advice/advice.h"

#include <algorithm>

#include "nmt/advice/advice_table.h"
#include "nmt/advice/rehearsal.h"
#include "nmt/advice/run_plan.h"
#include "nmt/advice/timed_strata.h"
#include "nmt/base/errors.h"
#include "nmt/base/log_sinks.h"
#include "nmt/base/memory_limit.h"
#include "nmt/base/system.h"

namespace nmt {
namespace {

// Every change gets a short timing, and those that seem to save time then share a longer one.
constexpr int kFewestPairs = 3;
constexpr int kFewestClosePairs = 8;
constexpr int kMostPairs = 60;
constexpr double kScreeningSeconds = 4;
constexpr double kCloseSeconds = 40;
constexpr double kAllCloseSeconds = 120;

bool seems_to_save(const Advice& advice) { return advice.ratio() < 1; }

TrainingData rebatched(const TrainingData& data, const TrainOptions& options) {
  return {data.vocabularies, Batches(data.train.corpus(), options.batches, options.seed)};
}

// The weights are random, since they do not change the work.
std::unique_ptr<Rehearsal> rehearse(const TrainOptions& options, const TrainingData& data) {
  NullSink nowhere;
  Log quiet(nowhere);
  DeviceOptions device = options.device;
  auto rehearsal = std::make_unique<Rehearsal>(options, data, open_backend(device, quiet));
  rehearsal->model().initialize(options.param_init, options.seed);
  return rehearsal;
}

class Adviser {
 public:
  Adviser(const TrainOptions& options, bool chose_precision, const TrainingData& data, Log& log)
      : options_(options),
        chose_precision_(chose_precision),
        data_(data),
        without_validation_(rebatched(data, options)),
        log_(log),
        program_bytes_(static_cast<double>(resident_bytes())),
        given_(plan({})) {
    require_memory(given_.host_bytes, {}, &log);
    baseline_ = rehearse(options, without_validation_);
    given_.backend = backend().description();
    log.info("Back end: {}", given_.backend);
    update_seconds_ = TimedStrata(baseline_->learner(), 1).time(0);
  }

  void run() {
    const profiler::Stopwatch watch;
    const double queued_before = run_queue_seconds();
    for (const SpeedUpFlags& change : speed_ups_for(options_, data_, backend().facts(), chose_precision_, log_))
      add(change, kScreeningSeconds, kFewestPairs);
    if (timed_.empty()) throw Error("-advise could time no change to this run");

    // One share is left for the changes together.
    const double share = std::min(
        kCloseSeconds, kAllCloseSeconds / static_cast<double>(1 + std::ranges::count_if(timed_, seems_to_save)));
    for (const Advice& screened : std::exchange(timed_, {})) {
      if (!seems_to_save(screened) || !add(screened.change, share, kFewestClosePairs, screened.ratio()))
        timed_.push_back(screened);
    }
    add_combination(share);

    std::ranges::stable_sort(timed_, {}, &Advice::ratio);
    warn_of_starvation(watch.seconds(), run_queue_seconds() - queued_before);
    log_advice(given_, timed_, log_);
  }

 private:
  [[nodiscard]] const kernels::Backend& backend() const { return baseline_->model().backend(); }

  [[nodiscard]] Advice plan(const SpeedUpFlags& change) const {
    const TrainOptions options = change.applied_to(options_);
    TrainingData data = rebatched(data_, options);
    if (data_.valid) data.valid = validation_batches(data_.valid->corpus(), options, /*sets=*/0);
    const RunPlan plan = plan_run(options, data);
    return {change, plan.has_own_memory ? plan.device_bytes : program_bytes_ + plan.host_bytes, plan.has_own_memory,
            plan.host_bytes};
  }

  // Times a change for about so many seconds, and returns whether that could be done. `ratio` is a guess of its result.
  bool add(const SpeedUpFlags& change, double seconds, int fewest_pairs, double ratio = 1) try {
    Advice advice = plan(change);
    require_memory(advice.host_bytes);
    const TrainOptions options = change.applied_to(options_);
    const TrainingData data = rebatched(data_, options);
    const std::unique_ptr<Rehearsal> trial = rehearse(options, data);
    advice.backend = trial->model().backend().description();
    // A flag may only name what `auto` has already chosen.
    if (change.lever == SpeedUpFlags::Lever::arithmetic && advice.backend == given_.backend) return false;
    const int updates = std::min(data.train.updates(), data_.train.updates());
    if (updates < kFewestPairs) throw Error("an epoch would have under {} updates", kFewestPairs);

    const double size = static_cast<double>(data_.train.updates()) / data.train.updates();
    // Fewer of the larger batches take as long.
    const double fewest = std::clamp<double>(2 * fewest_pairs / (1 + size), kFewestPairs, fewest_pairs);
    // The CPU may take a hundred times as long as the GPU of the baseline.
    const double wanted =
        given_.has_own_memory && !advice.has_own_memory ? 0 : seconds / (update_seconds_ * (1 + ratio * size));
    const int pairs = std::min(updates, static_cast<int>(std::clamp<double>(wanted, fewest, kMostPairs)));
    log_.info("Timing {} on {} batches, in turn with the run as given", change.text(), pairs);
    advice.timing = time_in_turn(baseline_->learner(), trial->learner(), pairs);
    timed_.push_back(std::move(advice));
    return true;
  } catch (const std::exception& error) {
    log_.info("{} is not timed: {}", change.text(), error.what());
    return false;
  }

  void add_combination(double seconds) {
    std::ranges::stable_sort(timed_, {}, &Advice::ratio);
    std::vector<SpeedUpFlags> saving;
    for (const Advice& advice : timed_) {
      if (advice.surely_saves()) saving.push_back(advice.change);
    }
    const SpeedUpFlags all = combine(saving, options_);
    const bool is_new = std::ranges::none_of(saving, [&](const SpeedUpFlags& one) { return one.flags == all.flags; });
    if (!saving.empty() && is_new) add(all, seconds, kFewestClosePairs, timed_[0].ratio());
  }

  void warn_of_starvation(double seconds, double queued_seconds) const {
    if (const auto share = starvation(seconds, queued_seconds, backend().facts().threads)) {
      log_.warning("The timings were starved of CPU for {:.0f}% of the time, so the advice is for a busy machine",
                   100 * *share);
    }
  }

  const TrainOptions& options_;
  bool chose_precision_;
  const TrainingData& data_;
  TrainingData without_validation_;
  Log& log_;
  double program_bytes_;  // The process held this much before any trial.
  Advice given_;
  std::unique_ptr<Rehearsal> baseline_;
  double update_seconds_ = 0;
  std::vector<Advice> timed_;
};

}  // namespace

void advise(const TrainingJob& job, Log& log) {
  const TrainOptions& options = job.options;
  DeviceOptions device = options.device;
  (void)open_backend(device, log);  // A device that cannot be used is reported before the corpus is read.
  const TrainingData data = read_training_data(job, log);
  if (data.train.updates() < kFewestPairs)
    throw Error("-advise needs {} updates in an epoch, but this corpus gives {}", kFewestPairs, data.train.updates());
  Adviser(options, job.chose_precision, data, log).run();
  if (!job.preset_lines.empty())
    log.info(
        "These times keep -preset's other choices, which a new device or batch size would move. -save_config pins "
        "them");
}

}  // namespace nmt
