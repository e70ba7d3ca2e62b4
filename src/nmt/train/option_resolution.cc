#include "nmt/train/option_resolution.h"

#include <fmt/ranges.h>
#include <filesystem>
#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"
#include "nmt/base/system.h"
#include "nmt/options/config_file.h"
#include "nmt/train/checkpoint_names.h"
#include "nmt/train/option_checks.h"

namespace nmt {
namespace {

// Gives the sample's files, and those of its settings that were not given.
void apply_demo(OptionTable& table) {
  const std::filesystem::path shared = installed_data_folder();
  for (const char* name : {"train_src", "train_tgt", "train_tsv", "data"})
    table.needs({name}, false, "your own run, and not -demo");
  for (const std::string use : {"train", "valid"}) {
    if (table.find(use + "_src").given) continue;
    table.give(use + "_src", {shared / "data/sample" / (use + ".en")});
    table.give(use + "_tgt", {shared / "data/sample" / (use + ".fr")});
  }
  read_config(shared / "configs/sample.yaml", table);
}

// Turns -resume into -train_from and -continue, if the run has a checkpoint.
void apply_resume(TrainOptions& options) {
  const std::string latest = checkpoint_path(options.save_model, kLatestSuffix);
  std::error_code unknown;
  if (!options.resume || !std::filesystem::exists(latest, unknown)) return;
  options.train_from = latest;
  options.continues = true;
}

// Returns those of the checkpoint's options that this start of the run may take over.
nlohmann::json inheritable_options(const Checkpoint& checkpoint, Restart restart, const OptionTable& table,
                                   const TrainOptions& options) {
  // A checkpoint may leave out options of its model, which then have their defaults.
  ModelOptions architecture = checkpoint.model_options();
  OptionTable architecture_table;
  declare(architecture_table, architecture);
  nlohmann::json stored = checkpoint.options();
  stored.update(architecture_table.to_json());

  nlohmann::json inherited = nlohmann::json::object();
  for (const Option& option : table.options()) {
    if (!option.inherited) throw std::logic_error("-" + option.name + " does not declare whether it is inherited");
    if (*option.inherited >= restart && stored.contains(option.name)) inherited[option.name] = stored[option.name];
  }

  // A corpus that is given in one form replaces the checkpoint's in the other.
  if (table.find("data").given || !options.train.empty()) inherited.erase("data");
  for (const std::string& name : corpus_file_options()) {
    if (!options.data.empty()) inherited.erase(name);
  }
  // The record belongs with the run's own prefix.
  const bool moves = table.find("save_model").given && !options.resume &&
                     inherited.value("save_model", nlohmann::json()) != options.save_model;
  if (moves || !options.saves()) inherited.erase("profiler_output");
  return inherited;
}

// Throws if a given option contradicts the checkpoint.
void inherit_options(const Checkpoint& checkpoint, OptionTable& table, const TrainOptions& options) {
  const bool resuming = options.continues && !checkpoint.training().is_null();
  const Restart restart = resuming ? Restart::on_continue : Restart::on_train_from;
  const nlohmann::json inherited = inheritable_options(checkpoint, restart, table, options);
  const std::vector<std::string> changed = table.restore(inherited, checkpoint.path());

  std::vector<std::string> conflicts = architecture_differences(options.model, checkpoint.model_options());
  for (const std::string& name : changed) {
    if (table.find(name).fixed < restart) continue;
    const nlohmann::json& had = inherited[name];
    conflicts.push_back(fmt::format("-{} {} (it has {})", name, to_text(table.find(name).value()),
                                    had.is_string() ? had.get<std::string>() : had.dump()));
  }
  if (options.subwords.training.vocab_size > 0 && !checkpoint.vocabularies().target_segmenter.subwords &&
      conflicts.empty()) {
    conflicts.emplace_back("-subword_vocab_size (it has no subwords)");
  }
  if (!conflicts.empty()) {
    throw UsageError("{} cannot {} with {}", checkpoint.path(), resuming ? "be continued" : "be trained on",
                     fmt::join(conflicts, ", "));
  }
}

// Takes over the options that -data was made with. Throws if a given one differs, or if the vocabularies of `start` do.
void adopt_data_options(const DataFile& data, const Checkpoint* start, OptionTable& table) {
  nlohmann::json stored = data.options();
  for (const std::string& name : corpus_file_options()) {
    table.needs({name.c_str()}, false, "text to train on, and not -data");
    stored.erase(name);
  }
  if (start != nullptr) {
    for (const Option& option : table.options()) {
      if (option.fixed == Restart::on_train_from) stored.erase(option.name);
    }
    if (const std::string what = start->vocabularies().difference(data.vocabularies()); !what.empty()) {
      throw Error("{} and {} differ in their {}. Preprocess with the checkpoint's, which -dry_run -save_vocab writes",
                  start->path(), data.path(), what);
    }
  }
  for (const std::string& name : table.restore(stored, data.path())) {
    throw UsageError("-{} {} cannot apply to -data {}, which was made with {}", name, to_text(table.find(name).value()),
                     data.path(), stored[name].dump());
  }
}

// A run that began on a GPU in tf32 can go on without one.
void leave_tf32_on_the_cpu(TrainOptions& options, const OptionTable& table) {
  const bool on_gpu = options.device.gpuid > 0 || std::ranges::any_of(options.parallel.gpuids, std::identity());
  if (on_gpu || options.device.precision != kernels::Precision::tf32 || table.find("precision").given) return;
  options.device.precision = kernels::Precision::fp32;
}

}  // namespace

// Each step fills in only what is still open, so their order is the order of precedence.
TrainingJob resolve_options(TrainOptions& options, OptionTable& table) {
  TrainingJob job;
  if (options.demo) apply_demo(table);
  apply_resume(options);
  if (!options.train_from.empty()) inherit_options(job.start.emplace(options.train_from), table, options);
  if (!options.data.empty())
    adopt_data_options(job.data.emplace(options.data), job.start ? &*job.start : nullptr, table);
  check_options(options, table, job.data ? job.data->valid() != nullptr : !options.valid.empty());
  leave_tf32_on_the_cpu(options, table);

  job.options = options;
  job.stored_options = table.to_json();
  job.stored_options["learning_rate"] = options.initial_learning_rate();
  return job;
}

TrainingJob resolve_options(const TrainOptions& options) {
  TrainOptions bound;
  OptionTable table;
  declare(table, bound);
  bound = options;
  table.give_changed();
  return resolve_options(bound, table);
}

}  // namespace nmt
