#include "nmt/config/default_preset.h"

#include <nlohmann/json.hpp>

#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"
#include "nmt/config/stored_options.h"

namespace nmt {
namespace {

// Returns what shows that the run is written as for OpenNMT, or nothing.
std::string reason_for_opennmt(const Checkpoint* start, const TrainOptions& options, const OptionTable& table) {
  if (table.find("optim").is_given()) return "-optim is given";
  if (start == nullptr) return options.data.empty() ? "" : "-data is given";
  return start->options().value("optim", nlohmann::json()) == "sgd" ? start->path() + " was trained with SGD" : "";
}

// OpenNMT's rate of 1 would ruin a run with Adam, and Adam's rate would leave SGD standing.
void refuse_rates(const std::string& preset, const OptionTable& table) {
  for (const char* name : {"learning_rate", "learning_rate_decay", "decay", "decay_method", "decay_share",
                           "start_decay_at", "start_decay_score_delta", "min_learning_rate"}) {
    const Option& option = table.find(name);
    if (!option.is_given()) continue;
    throw UsageError(
        "{}-{} could be meant for either of two optimisers. Add -preset {} for Adam and nmt's choices, or "
        "-preset none for SGD and OpenNMT's defaults",
        option.origin.prefix(), name, preset);
  }
}

}  // namespace

std::string choose_default_preset(const Checkpoint* start, const TrainOptions& options, OptionTable& table) {
  if (start != nullptr && continues_run(*start, options)) return "Defaults: those of the run that goes on";
  if (const Option& given = table.find("preset"); given.is_given()) {
    return options.preset == Preset::none ? "Defaults: OpenNMT's, by -preset none"
                                          : "Defaults: those of -preset " + to_text(given.value());
  }
  if (const std::string reason = reason_for_opennmt(start, options, table); !reason.empty())
    return "Defaults: OpenNMT's, since " + reason;
  const std::string preset = start != nullptr ? "finetune" : "fast";
  refuse_rates(preset, table);
  table.give("preset", {preset}, {Source::preset, "the default without -optim"});
  return fmt::format(
      "Defaults: those of -preset {}, since neither -preset nor -optim is given. -preset none has OpenNMT's", preset);
}

}  // namespace nmt
