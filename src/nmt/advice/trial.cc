#include "nmt/advice/trial.h"

#include <cmath>

#include "nmt/base/log_sinks.h"
#include "nmt/base/statistics.h"

namespace nmt {
namespace {

std::unique_ptr<kernels::Backend> open_quietly(DeviceOptions& device) {
  NullSink nowhere;
  Log quiet(nowhere);
  return open_backend(device, quiet);
}

}  // namespace

TrainingData rebatched(const TrainingData& data, const TrainOptions& options) {
  return {data.vocabularies, Batches(data.train.corpus(), options.batches, options.seed)};
}

Trial::Trial(TrainOptions options, const TrainingData& data)
    : options_(std::move(options)),
      data_(rebatched(data, options_)),
      backend_(open_quietly(options_.device)),
      model_(*backend_, options_.model, data_.vocabularies),
      learner_(options_, data_, model_, alone_, &profiler_) {
  model_.initialize(options_.param_init, options_.seed);
  backend_->set_profiler(&profiler_);
}

Trial::~Trial() { backend_->set_profiler(nullptr); }

// Every update has a rate of 0, so that no trial diverges and then skips its updates.
std::vector<Stratum> Trial::warm_up(int strata) {
  std::vector<Stratum> chosen = stratify(data_.train, strata);
  if (updates_++ == 0 || backend_->traits().loads_lazily) warm_up_for(chosen, learner_, 0);
  return chosen;
}

profiler::Node Trial::time(const Stratum& stratum) {
  profiler_.reset();
  {
    const profiler::Scope scope(&profiler_, "train");
    learner_.update(stratum.batch, updates_++, 0);
  }
  return profiler_.tree().children.at(0);
}

PairedTiming time_in_turn(Trial& baseline, Trial& changed, int pairs) {
  const std::vector<Stratum> old_strata = baseline.warm_up(pairs);
  const std::vector<Stratum> new_strata = changed.warm_up(pairs);
  std::vector<profiler::Node> old_times(pairs);
  std::vector<profiler::Node> new_times(pairs);
  for (int turn = 0; turn < pairs; ++turn) {
    const std::size_t k = stratum_at(turn, pairs);
    old_times[k] = baseline.time(old_strata.at(k));
    new_times[k] = changed.time(new_strata.at(k));
  }
  PairedTiming timing{extrapolate(old_strata, old_times), extrapolate(new_strata, new_times), pairs};

  // This is the standard error of a ratio estimator.
  std::vector<double> residuals(pairs);
  for (int k = 0; k < pairs; ++k) {
    residuals[k] = extrapolate({new_strata[k]}, {new_times[k]}).tree.seconds -
                   timing.ratio() * extrapolate({old_strata[k]}, {old_times[k]}).tree.seconds;
  }
  timing.ratio_error =
      student_t95(pairs - 1) * std::sqrt(pairs) * standard_deviation(residuals) / timing.baseline.tree.seconds;
  return timing;
}

}  // namespace nmt
