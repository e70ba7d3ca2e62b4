#include "nmt/train/stop_policy.h"

#include <algorithm>
#include "nmt/run/checkpoint_names.h"

namespace nmt {

bool StopPolicy::sync_requests(bool wants_save, profiler::Profiler* profiler) {
  struct Requests {
    int stop_code = 0;
    bool out_of_time = false;
    bool save = false;
  };
  const double minutes = job_.options.time_limit;
  const Requests mine{token_.stop_code(), minutes > 0 && job_.age.seconds() >= 60 * minutes,
                      token_.take_save_request() || wants_save};
  bool save = false;
  for (const Requests& requests : ranks_.all_gather_values(mine, profiler)) {
    stop_code_ = std::max(stop_code_, requests.stop_code);
    out_of_time_ = out_of_time_ || requests.out_of_time;
    save = save || requests.save;
  }
  return save;
}

std::optional<double> StopPolicy::seconds_left(int epoch_updates, double update_seconds) const {
  const TrainOptions& options = job_.options;
  std::vector<double> times;
  if (options.end_epoch > 0)
    times.push_back(update_seconds * ((options.end_epoch - state_.epoch + 1.0) * epoch_updates - state_.iteration));
  if (options.max_steps > 0) times.push_back(update_seconds * static_cast<double>(options.max_steps - state_.step));
  if (options.time_limit > 0) times.push_back(60 * options.time_limit - job_.age.seconds());
  return times.empty() ? std::nullopt : std::optional(std::max(0.0, std::ranges::min(times)));
}

std::optional<std::string> StopPolicy::limit_reached() const {
  const int most = job_.options.max_steps;
  std::optional<std::string> end = end_reached();
  if (end || most == 0 || state_.step < most) return end;
  return fmt::format("update {} is done, and -max_steps is {}", state_.step, most);
}

std::optional<std::string> StopPolicy::end_reached() const {
  const TrainOptions& options = job_.options;
  if (options.early_stopping > 0 && state_.validations_since_best >= options.early_stopping) {
    return fmt::format("{} validations brought no new best, and -early_stopping is {}", state_.validations_since_best,
                       options.early_stopping);
  }
  if (options.end_epoch > 0 && state_.epoch > options.end_epoch) {
    return fmt::format("epoch {} is {}, and -end_epoch is {}", state_.iteration == 0 ? state_.epoch - 1 : state_.epoch,
                       state_.iteration == 0 ? "done" : "under way", options.end_epoch);
  }
  if (state_.schedule.learning_rate < options.schedule.min_learning_rate) {
    return fmt::format("the learning rate is {:g}, and -min_learning_rate is {}", state_.schedule.learning_rate,
                       options.schedule.min_learning_rate);
  }
  return std::nullopt;
}

TrainingResult StopPolicy::result() const {
  using enum TrainingResult::Ending;
  const TrainOptions& options = job_.options;
  TrainingResult result{.is_complete = (options.end_epoch > 0 ? end_reached() : limit_reached()).has_value(),
                        .stop_code = stop_code_,
                        .step = state_.step,
                        .checkpoint = checkpoint_path(options.save_model, kLatestSuffix)};
  if (const std::optional<std::string> reason = limit_reached()) {
    result.ending = limit;
    result.reason = *reason;
  } else if (stop_code_ != 0) {
    result.ending = stop_request;
  } else {
    result.ending = time_limit;
    result.reason = fmt::format("-time_limit {} has passed", options.time_limit);
  }
  if (state_.best_cost) {
    result.best_score = scores_translations(options.validation_metric) ? -*state_.best_cost : *state_.best_cost;
    result.best_checkpoint = checkpoint_path(options.save_model, kBestSuffix);
  }
  return result;
}

}  // namespace nmt
