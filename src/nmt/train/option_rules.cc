#include "nmt/train/option_rules.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "nmt/data/data_file.h"
#include "nmt/errors.h"
#include "nmt/options/config_file.h"
#include "nmt/options/option_table.h"
#include "nmt/storage/checkpoint.h"
#include "nmt/system.h"

namespace nmt {
namespace {

// They belong to one start of the program, or to its machine.
constexpr std::array kNeverInherited{
    "train_from",     "continue",        "max_steps",    "threads",      "backend",        "log_level",
    "gpuid",          "fallback_to_cpu", "cudnn",        "cuda_graphs",  "gemm",           "blas_library",
    "profiler_trace", "save_vocab",      "resume",       "overwrite",    "time_limit",     "demo",
    "log_file",       "comm_timeout",    "metrics_port", "metrics_host", "tensorboard_dir"};
// A saved place in the data, or the run's other state, means nothing once these change.
constexpr std::array kFixedByRun{"max_batch_size", "max_tokens",  "uneven_batches", "seed",
                                 "optim",          "start_epoch", "average_decay",  "validation_metric"};
constexpr std::array kFixedByMoments{"fix_word_vecs_enc", "fix_word_vecs_dec"};
// They shape what the checkpoint already holds.
constexpr std::array kSpentOnCheckpoint{
    "src_vocab_size",     "tgt_vocab_size", "src_words_min_frequency", "tgt_words_min_frequency",
    "src_vocab",          "tgt_vocab",      "src_subword_model",       "tgt_subword_model",
    "subword_vocab_size", "subword_type",   "subword_joint",           "subword_coverage",
    "subword_sample",     "param_init",     "pre_word_vecs_enc",       "pre_word_vecs_dec"};

// An option that was given, and not at its default, needs what would give it an effect.
void check_effects(const TrainOptions& options, const OptionTable& table, bool validates) {
  const ModelOptions& model = options.model;
  const std::string_view validation = "-valid_src and -valid_tgt";
  table.needs({"valid_every", "validation_metric", "early_stopping", "start_decay_score_delta"}, validates, validation);
  table.needs({"decay"}, validates || options.schedule.rule != DecayRule::score_only, validation);
  table.needs({"bleu_tokenize"}, options.validation_metric == ValidationMetric::bleu, "-validation_metric bleu");
  table.needs({"learning_rate_decay", "decay", "decay_method", "start_decay_at", "start_decay_score_delta",
               "min_learning_rate"},
              options.decays(), "-optim sgd or adam");
  table.needs({"learning_rate"}, options.optim != kernels::UpdateMethod::adadelta,
              "another -optim than adadelta, which has no rate");
  table.needs({"start_decay_at"}, options.schedule.rule != DecayRule::score_only, "another -decay than score_only");
  table.needs({"start_decay_score_delta"}, options.schedule.rule != DecayRule::epoch_only,
              "another -decay than epoch_only");
  table.needs({"profiler_depth"}, options.profiler.enabled() || options.profiler_steps > 0, "-profiler");
  table.needs({"profiler_trace_skip", "profiler_trace_steps"}, !options.profiler.trace.empty(), "-profiler_trace");
  table.needs({"metrics_host"}, options.monitor.metrics_port > 0, "-metrics_port");
  table.needs({"metrics_port", "tensorboard_dir"}, options.saves(), "training, and not -dry_run or -profiler_steps");
  table.needs({"brnn_merge"}, model.directions() == 2, "-encoder_type brnn or dbrnn");
  table.needs({"residual"},
              model.encoder_has_residual(0) || model.decoder_has_residual(0) ||
                  std::max(model.encoder_layers(), model.decoder_layers()) > 2,
              "3 -layers, or 2 with word vectors as wide as they are");
  if (model.variational() && table.has("cudnn"))
    table.needs({"cudnn"}, false, "-dropout_type naive: cuDNN cannot mask its recurrent connections");
}

}  // namespace

void apply_resume(TrainOptions& options) {
  std::error_code unknown;
  if (!options.resume || !std::filesystem::exists(options.checkpoint_path("checkpoint"), unknown)) return;
  options.train_from = options.checkpoint_path("checkpoint");
  options.continues = true;
}

void inherit_options(const Checkpoint& checkpoint, OptionTable& table, TrainOptions& options) {
  const bool resuming = options.continues && !checkpoint.training().is_null();
  ModelOptions architecture = checkpoint.model_options();
  OptionTable architecture_table;
  declare(architecture_table, architecture);

  nlohmann::json inherited = resuming ? checkpoint.options() : nlohmann::json::object();
  for (const char* name : kNeverInherited) inherited.erase(name);
  for (const char* name : kSpentOnCheckpoint) {
    if (checkpoint.options().contains(name)) inherited[name] = checkpoint.options()[name];
  }
  if (table.find("data").given || !options.train.empty()) inherited.erase("data");
  for (const char* name : kCorpusFileOptions) {
    if (!options.data.empty()) inherited.erase(name);
  }
  // The record belongs with the run's own prefix.
  const bool moves = table.find("save_model").given && !options.resume &&
                     inherited.value("save_model", nlohmann::json()) != options.save_model;
  if (moves || !options.saves()) inherited.erase("profiler_output");
  inherited.update(architecture_table.to_json());
  const std::vector<std::string> changed = table.restore(inherited, checkpoint.path());

  std::vector<std::string> conflicts = architecture_differences(options.model, architecture);
  for (const std::string& name : changed) {
    const auto among = [&](const auto& names) { return std::ranges::find(names, name) != names.end(); };
    if (!among(kSpentOnCheckpoint) && !among(kFixedByRun) && !(resuming && among(kFixedByMoments))) continue;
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

void adopt_data_options(const DataFile& data, const Checkpoint* start, OptionTable& table) {
  nlohmann::json stored = data.options();
  for (const char* name : kCorpusFileOptions) {
    table.needs({name}, false, "text to train on, and not -data");
    stored.erase(name);
  }
  if (start != nullptr) {
    for (const char* name : kSpentOnCheckpoint) stored.erase(name);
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

void check_options(const TrainOptions& options, const OptionTable& table, bool validates) {
  if (options.continues && options.train_from.empty()) throw UsageError("-continue needs -train_from");
  if (options.resume && options.overwrite)
    throw UsageError("-resume goes on with the run that -overwrite would replace");
  if (options.train.empty() && options.data.empty())
    throw UsageError("-train_src and -train_tgt are required, or else -train_tsv or -data");
  check_text_options(options, table);
  if (options.saves() && options.save_model.empty()) throw UsageError("-save_model is required");
  if (options.dry_run && options.profiler_steps > 0)
    throw UsageError("-dry_run computes nothing for -profiler_steps to time");
  if (options.profiler_steps == 1 || options.profiler_steps == 2) {
    throw UsageError("-profiler_steps needs 3 batches or more for an error range, not {}", options.profiler_steps);
  }
  if (std::ranges::count(options.input_files(), "-") > 1)
    throw UsageError("only one of the files can be standard input (-)");
  if (options.end_epoch != 0 && options.start_epoch > options.end_epoch) {
    throw UsageError("-start_epoch {} is after -end_epoch {}", options.start_epoch, options.end_epoch);
  }
  if (options.initial_learning_rate() < options.schedule.min_learning_rate) {
    throw UsageError("-learning_rate {} is below -min_learning_rate {}", options.initial_learning_rate(),
                     options.schedule.min_learning_rate);
  }
  check_options(options.model);
  check_effects(options, table, validates);
}

}  // namespace nmt
