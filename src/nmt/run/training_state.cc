#include "nmt/run/training_state.h"

#include <limits>
#include <nlohmann/json.hpp>

#include "nmt/base/errors.h"
#include "nmt/run/checkpoint_names.h"

namespace nmt {

nlohmann::json TrainingState::to_json() const {
  const auto or_null = [](std::optional<double> value) { return value ? nlohmann::json(*value) : nlohmann::json(); };
  return {{"epoch", epoch},
          {"iteration", iteration},
          {"step", step},
          {"group_size", group_size},
          {"corpus", corpus},
          {"validation_set", validation_set},
          {"reading_rules", reading_rules},
          {"learning_rate", schedule.learning_rate},
          {"decaying", schedule.decaying},
          {"last_cost", or_null(schedule.last_cost)},
          {"best_cost", or_null(best_cost)},
          {"best_loss", best_loss},
          {"validations_since_best", validations_since_best},
          {"kept", kept},
          {"updates", updates.applied},
          {"skipped_updates", updates.skipped},
          {"skipped_in_a_row", updates.skipped_in_a_row}};
}

TrainingState TrainingState::from_json(const nlohmann::json& json, const std::string& path) try {
  const auto read = [&]<typename Number>(const char* key, Number& field) {
    const auto value = json.at(key).get<double>();
    if (value < 0 || value > static_cast<double>(std::numeric_limits<Number>::max()) / 2) {
      throw Error("{} is damaged: its {} is {}", path, key, value);
    }
    field = static_cast<Number>(value);
  };
  TrainingState state;
  read("epoch", state.epoch);
  read("iteration", state.iteration);
  read("step", state.step);
  if (json.contains("group_size")) read("group_size", state.group_size);
  json.at("corpus").get_to(state.corpus);
  state.validation_set = json.value("validation_set", "");
  state.reading_rules = json.value("reading_rules", 1) == 1 ? ReadingRules::v1 : ReadingRules::v2;
  read("learning_rate", state.schedule.learning_rate);
  json.at("decaying").get_to(state.schedule.decaying);
  if (const auto& cost = json.at("last_cost"); !cost.is_null()) state.schedule.last_cost = cost.get<double>();
  if (const auto& cost = json.at("best_cost"); !cost.is_null()) state.best_cost = cost.get<double>();
  if (const auto loss = json.value("best_loss", nlohmann::json()); !loss.is_null()) loss.get_to(state.best_loss);
  read("validations_since_best", state.validations_since_best);
  json.at("kept").get_to(state.kept);
  for (const std::string& suffix : state.kept) {
    // These files get deleted, so a name must not lead anywhere else.
    if (!suffix.starts_with(kEpochSuffixStart) || suffix.find('/') != std::string::npos)
      throw Error("{} is damaged: it lists a checkpoint '{}'", path, suffix);
  }
  read("updates", state.updates.applied);
  read("skipped_updates", state.updates.skipped);
  read("skipped_in_a_row", state.updates.skipped_in_a_row);
  return state;
} catch (const nlohmann::json::exception& error) {
  throw Error("{} is damaged: its training state cannot be read: {}", path, error.what());
}

}  // namespace nmt
