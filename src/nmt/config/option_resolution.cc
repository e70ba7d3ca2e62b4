#include "nmt/config/option_resolution.h"

#include <fmt/ranges.h>
#include <filesystem>
#include "nmt/base/errors.h"
#include "nmt/base/log_sinks.h"
#include "nmt/base/option_table.h"
#include "nmt/base/system.h"
#include "nmt/config/option_checks.h"
#include "nmt/config/preset.h"
#include "nmt/io/output_checks.h"
#include "nmt/io/torch_names.h"
#include "nmt/options/config_file.h"
#include "nmt/run/checkpoint_names.h"
#include "nmt/run/saved_run.h"
#include "nmt/run/training_state.h"

namespace nmt {
namespace {

// Gives the sample's files, and those of its settings that were not given.
void apply_demo(OptionTable& table) {
  const std::filesystem::path shared = installed_data_folder();
  for (const char* name :
       {"train_src", "train_tgt", "train_tsv", "train_csv", "train_tmx", "train_dir", "data", "preset"})
    table.needs({name}, false, "your own run, and not -demo");
  for (const std::string use : {"train", "valid"}) {
    if (table.find(use + "_src").given) continue;
    table.give(use + "_src", {shared / "data/sample" / (use + ".en")});
    table.give(use + "_tgt", {shared / "data/sample" / (use + ".fr")});
  }
  read_config(shared / "configs/sample.yaml", table);
}

// Turns -resume into -train_from and -continue, if the run has a checkpoint.
void apply_resume(TrainOptions& options, OptionTable& table, TrainingJob& job) {
  if (options.save_model.empty()) return;
  Texts damaged;
  const std::unique_ptr<Checkpoint> newest = newest_checkpoint(options.save_model, damaged);
  if (!newest) return;
  for (const std::string& fault : damaged) table.warn(fault);
  options.train_from = newest->path();
  options.continues = true;
  job.recovers = !same_file(newest->path(), checkpoint_path(options.save_model, kLatestSuffix));
  if (job.recovers) table.warn(fmt::format("-resume goes on from {}, the newest whole checkpoint", newest->path()));
  job.start.emplace(std::move(*newest));
}

// A run that was copied or moved goes on where it now lies, and not over the original or in a folder that is gone.
void follow_copied_run(const Checkpoint& checkpoint, const TrainOptions& options, OptionTable& table) {
  const std::optional<std::string> here = prefix_of_checkpoint(checkpoint.path());
  const Texts stored = stored_texts(checkpoint.options().value("save_model", nlohmann::json::array()));
  if (!options.continues || checkpoint.training().is_null() || table.find("save_model").given || !here ||
      stored.size() != 1)
    return;
  const std::filesystem::path latest = checkpoint_path(stored[0], kLatestSuffix);
  std::error_code unknown;
  const bool is_free = checkpoints_of(stored[0]).empty() && is_directory(absolute(latest).parent_path(), unknown);
  if (same_file(latest, checkpoint_path(*here, kLatestSuffix))) return;
  if (is_free) {
    return table.warn(
        fmt::format("The run goes on as {}, its own -save_model, with a new best score. To go on beside its "
                    "checkpoint, add -save_model {}",
                    stored[0], *here));
  }
  table.give("save_model", {*here});
  table.warn(
      fmt::format("The run was saved as {}, and goes on as {}, where its checkpoint now lies. -save_model names "
                  "another prefix",
                  stored[0], *here));
}

std::string or_none(const Texts& texts) { return to_text(texts).empty() ? "none" : to_text(texts); }

bool continues_run(const Checkpoint& checkpoint, const TrainOptions& options) {
  return options.continues && !checkpoint.training().is_null();
}

// -update_vocab lets a run choose the options of the text afresh, but for its features. A merge keeps the kind of its
// subwords.
bool is_chosen_afresh(const Option& option, VocabularyUpdate update) {
  if (update == VocabularyUpdate::none) return false;
  TextOptions unused;
  OptionTable text_options;
  declare(text_options, unused);
  return text_options.has(option.name) && option.section != "Word features" &&
         (update == VocabularyUpdate::replace || option.section != "Subwords" || option.name == "subword_vocab_size");
}

// A file's options may say 0 for what were the latest rules then. A 0 that is given now contradicts no version.
void set_stored_rules(TextRules rules, const OptionTable& table, nlohmann::json& stored) {
  const Option& option = table.find("text_rules");
  stored["text_rules"] = option.given && !option.is_changed() ? 0 : static_cast<int>(rules);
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
  // A checkpoint from before these options was made without them.
  stored.emplace("subword_byte_fallback", false);
  stored.emplace("subword_symbols", nlohmann::json::array());
  stored.emplace("unigram_bias", false);
  // New vocabularies get at least the second rules, which cut the pieces that they lack.
  const bool updates = restart == Restart::on_train_from && options.update_vocab != VocabularyUpdate::none;
  set_stored_rules(std::max(checkpoint.vocabularies().rules, updates ? TextRules::v2 : TextRules::v1), table, stored);
  stored.emplace("features_vocabs_prefix", "");
  stored.emplace("time_shift_feature", checkpoint.vocabularies().shifts_labels);
  stored.emplace("sort", true);
  stored.emplace("preset", "none");
  stored.emplace("update_vocab", "none");
  stored.emplace("sample", 0);
  stored.emplace("curriculum", 0);
  stored.emplace("corpus_weights", nlohmann::json::array());

  nlohmann::json inherited = nlohmann::json::object();
  for (const Option& option : table.options()) {
    if (!option.inherited) throw std::logic_error("-" + option.name + " does not declare whether it is inherited");
    if (restart == Restart::on_train_from && option.is_path && is_chosen_afresh(option, options.update_vocab)) continue;
    if (*option.inherited >= restart && stored.contains(option.name)) inherited[option.name] = stored[option.name];
  }

  // A corpus that is given in one form replaces the checkpoint's in the other.
  if (table.find("data").given || !options.train.empty()) inherited.erase("data");
  for (const std::string& name : corpus_file_options()) {
    if (!options.data.empty()) inherited.erase(name);
  }
  // The record belongs with the run's own prefix.
  const bool moves = table.find("save_model").given && !options.resume &&
                     inherited.value("save_model", nlohmann::json()) != to_json(options.save_model);
  if (moves || !options.saves()) inherited.erase("profiler_output");
  return inherited;
}

// Throws if a given option contradicts the checkpoint.
void inherit_options(const Checkpoint& checkpoint, OptionTable& table, const TrainOptions& options) {
  const bool resuming = continues_run(checkpoint, options);
  if (!resuming && options.preset != Preset::none && options.preset != Preset::finetune)
    throw UsageError(
        "a preset's learning rate would undo what -train_from has learnt. Give -preset none or -preset finetune");
  const Restart restart = resuming ? Restart::on_continue : Restart::on_train_from;
  const nlohmann::json inherited = inheritable_options(checkpoint, restart, table, options);
  const std::vector<std::string> changed = table.restore(inherited, checkpoint.path());

  const VocabularyUpdate update = resuming ? VocabularyUpdate::none : options.update_vocab;
  std::vector<std::string> conflicts = architecture_differences(options.model, checkpoint.model_options());
  for (const std::string& name : changed) {
    if (table.find(name).fixed < restart || is_chosen_afresh(table.find(name), update)) continue;
    conflicts.push_back(fmt::format("-{} {} (it has {})", name, or_none(table.find(name).texts()),
                                    or_none(stored_texts(inherited[name]))));
  }
  if (options.subwords.training.vocab_size > 0 && !checkpoint.vocabularies().target_segmenter.subwords &&
      conflicts.empty() && update != VocabularyUpdate::replace) {
    conflicts.emplace_back("-subword_vocab_size (it has no subwords)");
  }
  if (!conflicts.empty()) {
    throw UsageError("{} cannot {} with {}. Leave {} out to take the checkpoint's", checkpoint.path(),
                     resuming ? "be continued" : "be trained on", fmt::join(conflicts, ", "),
                     conflicts.size() == 1 ? "that option" : "those options");
  }
}

void warn_of_optimizer(const Checkpoint& checkpoint, const TrainOptions& options, OptionTable& table) {
  const auto stored = [&](const char* name) { return checkpoint.options().value(name, nlohmann::json()); };
  if (continues_run(checkpoint, options)) {
    const double rate = TrainingState::from_json(checkpoint.training(), checkpoint.path()).schedule.learning_rate;
    const double given = options.initial_learning_rate();
    if (options.resume || !table.find("learning_rate").given || stored("learning_rate") != given || rate == given)
      return;
    table.warn(
        fmt::format("-learning_rate {} is the rate that the run began with, so it goes on at its current {:g}. Any "
                    "other value replaces that",
                    given, rate));
  } else if (options.preset == Preset::none && stored("optim").is_string() && stored("optim") != "sgd" &&
             !table.find("optim").given && !table.find("learning_rate").given) {
    table.warn(
        fmt::format("{0} was trained with -optim {1}, but this run takes SGD at a rate of 1, which may ruin it. Add "
                    "-optim {1} and a -learning_rate no higher than {2}, or -preset finetune, or -continue",
                    checkpoint.path(), stored("optim").get<std::string>(), stored("learning_rate").dump()));
  }
}

// A run that has merged a checkpoint's words into those of -data has more than that file.
void check_same_vocabularies(const DataFile& data, const Checkpoint& start, VocabularyUpdate update,
                             OptionTable& table) {
  const Vocabularies& own = start.vocabularies();
  const Vocabularies given =
      update == VocabularyUpdate::merge ? with_words_of(data.vocabularies(), own) : data.vocabularies();
  if (const std::string what = own.difference(given); !what.empty()) {
    throw Error(
        "{} and {} differ in their {}. Preprocess with the checkpoint's, which -dry_run -save_vocab writes, or add "
        "-update_vocab",
        start.path(), data.path(), what);
  }
  if (own.rules != given.rules) {
    table.warn(fmt::format("{} was made with other text rules than {}. The model takes the data file's", data.path(),
                           start.path()));
  }
}

// Takes over the options that -data was made with. Throws if a given one differs, or if the checkpoint's vocabularies
// do.
void adopt_data_options(const DataFile& data, const TrainingJob& job, VocabularyUpdate update, OptionTable& table) {
  nlohmann::json stored = data.options();
  for (const std::string& name : corpus_file_options()) {
    table.needs({name.c_str()}, false, "text to train on, and not -data");
    stored.erase(name);
  }
  set_stored_rules(data.vocabularies().rules, table, stored);
  const nlohmann::json unset = "";
  for (const char* name : {"src_lang", "tgt_lang"}) {
    if (stored.value(name, nlohmann::json()) == unset) stored.erase(name);
  }
  if (job.start && !job.updates_vocabularies) {
    for (const Option& option : table.options()) {
      if (option.fixed == Restart::on_train_from) stored.erase(option.name);
    }
    check_same_vocabularies(data, *job.start, update, table);
  } else if (job.start && update == VocabularyUpdate::merge) {
    const Vocabularies& old = job.start->vocabularies();
    if (old.source_segmenter != data.vocabularies().source_segmenter ||
        old.target_segmenter != data.vocabularies().target_segmenter)
      throw Error("{} and {} have different subword models. -update_vocab merge grows those only from text",
                  job.start->path(), data.path());
  }
  if (job.start && !job.start->vocabularies().has_features_of(data.vocabularies())) {
    throw Error("{} and {} differ in their word features. Preprocess with {}", job.start->path(), data.path(),
                job.start->vocabularies().has_features()
                    ? "the checkpoint's as -features_vocabs_prefix, which -dry_run -save_vocab writes"
                    : "-text_rules 2, which reads labels as plain text");
  }
  for (const std::string& name : table.restore(stored, data.path())) {
    // A configuration that OpenNMT saved lists the options of preprocessing at their defaults, even beside -data.
    if (const Option& option = table.find(name); !option.origin.empty() && !option.is_changed()) {
      table.warn(fmt::format("{}: {} has no effect, since {} was made with {}", option.origin, name, data.path(),
                             or_none(stored_texts(stored[name]))));
      table.give(name, stored_texts(stored[name]), std::string(option.origin));
      continue;
    }
    throw UsageError("-{} {} cannot apply to -data {}, which was made with {}", name, or_none(table.find(name).texts()),
                     data.path(), or_none(stored_texts(stored[name])));
  }
}

// The run reads the text again, and reports its faults then.
CorpusSize measure_text(const TrainOptions& options) {
  NullSink nowhere;
  Log quiet(nowhere);
  PairReader pairs(options.train, options.choice, quiet);
  for (const std::string& path : options.train.all()) {
    if (can_read_twice(path)) continue;
    throw UsageError(
        "-preset measures the corpus first, but {} can be read only once. Save it to a file, which may be "
        "compressed, or run nmt-preprocess",
        path);
  }
  // The tokens are not known yet, but in no language is their mean length near to this.
  constexpr std::size_t kMaxTokenBytes = 20;
  const int tokens =
      std::max({kPresetSentenceTokens, options.corpus.source.seq_length, options.corpus.target.seq_length});
  return measure(pairs, kMaxTokenBytes * tokens, options.rules());
}

void resolve_preset(const TrainOptions& options, OptionTable& table, TrainingJob& job) {
  if (!job.data) check_corpus_files(options, table);
  check_file_lists(options, table);
  const CorpusSize size = job.data ? measure(job.data->train(), job.data->vocabularies()) : measure_text(options);
  if (size.pairs == 0)
    throw Error("{}: no pair has a sentence on both sides. They are empty or too long",
                job.data ? options.data : options.train.name());
  job.preset_lines = apply_preset(size, options, table);
}

// A run that began in tf32 on a GPU, or in int8 on the CPU, can go on where that precision is missing.
void replace_missing_precision(TrainOptions& options, const OptionTable& table) {
  using enum kernels::Precision;
  kernels::Precision& precision = options.device.precision;
  if (table.find("precision").given) return;
  if (precision == tf32 && !options.on_gpu()) precision = fp32;
  if (precision == int8 && (options.on_gpu() || lacks_int8(options.device.gemm))) precision = automatic;
}

}  // namespace

// Each step fills in only what is still open, so their order is the order of precedence.
TrainingJob resolve_options(TrainOptions& options, OptionTable& table) {
  TrainingJob job;
  options.data = resolve_torch_name(options.data, ".nmt");
  options.train_from = resolve_torch_name(options.train_from, ".safetensors");
  for (std::string* vectors : {&options.pre_word_vecs_enc, &options.pre_word_vecs_dec})
    *vectors = resolve_torch_name(*vectors, ".txt");
  if (options.demo) apply_demo(table);
  if (options.resume) apply_resume(options, table, job);
  if (!job.start && !options.train_from.empty()) job.start.emplace(options.train_from);
  if (job.start) {
    follow_copied_run(*job.start, options, table);
    inherit_options(*job.start, table, options);
    warn_of_optimizer(*job.start, options, table);
    const bool is_new_run = !continues_run(*job.start, options);
    job.updates_vocabularies = is_new_run && options.update_vocab != VocabularyUpdate::none;
    if (is_new_run && options.preset == Preset::finetune)
      job.preset_lines = apply_finetuning_preset(job.start->vocabularies().target.size(), options, table);
  } else if (options.preset == Preset::finetune) {
    throw UsageError("-preset finetune needs -train_from");
  }
  if (!options.data.empty()) adopt_data_options(job.data.emplace(options.data), job, options.update_vocab, table);
  if (options.preset != Preset::none && !job.start && (job.data || !options.train.empty()))
    resolve_preset(options, table, job);
  check_options(options, table, job.data ? job.data->valid() != nullptr : !options.valid.empty());
  replace_missing_precision(options, table);

  job.options = options;
  job.warnings = table.warnings();
  job.stored_options = table.to_json();
  job.stored_options["learning_rate"] = options.initial_learning_rate();
  return job;
}

TrainingJob resolve_options(const TrainOptions& options) {
  TrainOptions bound;
  OptionTable table;
  declare(table, bound);
  bound = options;
  table.give_changed(options.given);
  return resolve_options(bound, table);
}

}  // namespace nmt
