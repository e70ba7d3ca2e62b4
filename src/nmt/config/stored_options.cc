#include "nmt/config/stored_options.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "nmt/base/errors.h"
#include "nmt/io/output_checks.h"
#include "nmt/run/checkpoint_names.h"
#include "nmt/run/training_state.h"
#include "nmt/text/marks.h"

namespace nmt {
namespace {

std::string or_none(const Texts& texts) { return to_text(texts).empty() ? "none" : to_text(texts); }

std::string describe_conflict(const Option& given, const nlohmann::json& stored) {
  return fmt::format("-{} {}{} (it has {})", given.name, or_none(given.texts()),
                     given.origin.place.empty() ? "" : " from " + given.origin.place,
                     or_none(stored_texts(stored[given.name])));
}

void refuse_conflicts(const std::string& path, std::string_view use, const Texts& conflicts) {
  if (conflicts.empty()) return;
  throw UsageError("{} cannot be {} with {}. Leave {} out to take the file's", path, use, fmt::join(conflicts, ", "),
                   conflicts.size() == 1 ? "that option" : "those options");
}

bool reset_by_update_vocab(const Option& option, VocabularyUpdate update) {
  return update == VocabularyUpdate::replace
             ? option.reset != Reset::never
             : update == VocabularyUpdate::merge && option.reset == Reset::by_replace_or_merge;
}

// A file's options may say 0 for what were the latest rules then. A 0 that is given now contradicts no version.
void set_stored_rules(TextRules rules, const OptionTable& table, nlohmann::json& stored) {
  const Option& option = table.find("text_rules");
  stored["text_rules"] = option.is_given() && !option.is_changed() ? 0 : static_cast<int>(rules);
}

// A run that was copied or moved goes on where it now lies, and not over the original or in a folder that is gone.
void follow_copied_run(const Checkpoint& checkpoint, const TrainOptions& options, OptionTable& table) {
  const std::optional<std::string> here = prefix_of_checkpoint(checkpoint.path());
  const Texts stored = stored_texts(checkpoint.options().value("save_model", nlohmann::json::array()));
  if (!continues_run(checkpoint, options) || table.find("save_model").is_given() || !here || stored.size() != 1) return;
  const std::string latest = checkpoint_path(stored[0], kLatestSuffix);

  if (same_file(latest, checkpoint_path(*here, kLatestSuffix))) return;

  table.give("save_model", {*here}, {Source::derived, "where the checkpoint lies"});
  table.warn(
      fmt::format("The run was saved as {}, and goes on as {}, where its checkpoint now lies. -save_model names "
                  "another prefix",
                  stored[0], *here));
}

// An update keeps its number of batches, however many processes now divide them.
int accumulation_for(const Checkpoint& checkpoint, const nlohmann::json& stored_count, int ranks) {
  int batches = TrainingState::from_json(checkpoint.training(), checkpoint.path()).group_size;
  if (batches == 0) batches = stored_count.is_number_unsigned() ? stored_count.get<int>() : 1;
  if (batches % ranks == 0) return batches / ranks;
  throw UsageError("{} cannot be continued on {} processes: their number must divide the {} batches of its updates",
                   checkpoint.path(), ranks, batches);
}

// Returns all that a checkpoint says of its run. A run stores every option, so one that it lacks is newer than the run,
// which had its default. A file without a run, such as an export, speaks only for its model.
nlohmann::json options_of(const Checkpoint& checkpoint, const OptionTable& table) {
  ModelOptions architecture = checkpoint.model_options();
  OptionTable architecture_table;
  declare(architecture_table, architecture);
  nlohmann::json stored = checkpoint.options();
  stored.update(architecture_table.to_json());
  stored.emplace("time_shift_feature", checkpoint.vocabularies().shifts_labels);
  stored["word_list"] = checkpoint.vocabularies().is_word_list;
  if (checkpoint.training().is_null()) return stored;
  for (const Option& option : table.options()) stored.emplace(option.name, to_json(option.default_value));
  return stored;
}

// Returns the values that a checkpoint offers to this start of a run.
nlohmann::json offer_of(const Checkpoint& checkpoint, Restart restart, VocabularyUpdate update,
                        const TrainOptions& options, const OptionTable& table) {
  nlohmann::json stored = options_of(checkpoint, table);
  // New vocabularies get at least the second rules, which cut the pieces that they lack.
  const TextRules least = update == VocabularyUpdate::none ? TextRules::v1 : TextRules::v2;
  set_stored_rules(std::max(checkpoint.vocabularies().rules, least), table, stored);
  if (restart == Restart::on_continue) {
    const int ranks = options.batches.ranks;
    const int count = accumulation_for(checkpoint, stored["accum_count"], ranks);
    if (table.find("accum_count").is_given() && options.batches.accum_count != count &&
        stored["accum_count"] != count) {
      throw UsageError(
          "{} has {} batches in an update, so -accum_count times the {} of this run must be {}. Leave that option out",
          checkpoint.path(), count * ranks, ranks == 1 ? "one process" : fmt::format("{} processes", ranks),
          count * ranks);
    }
    stored["accum_count"] = count;
    stored["precision"] = continued_precision(checkpoint, options);
  }
  // A corpus that is given in one form replaces the checkpoint's in the other.
  if (!options.train.empty()) stored.erase("data");
  // The record belongs with the run's own prefix.
  const bool moves = table.find("save_model").is_given() && !options.resume &&
                     stored.value("save_model", nlohmann::json()) != to_json(options.save_model);
  if (moves || !options.saves()) stored.erase("profiler_output");

  nlohmann::json offer = nlohmann::json::object();
  for (const Option& option : table.options()) {
    if (!option.inherited) throw std::logic_error("-" + option.name + " does not declare whether it is inherited");
    const bool is_replaced =
        (option.describes_corpus && !options.data.empty()) || (option.is_path && reset_by_update_vocab(option, update));
    if (*option.inherited >= restart && !is_replaced && stored.contains(option.name))
      offer[option.name] = stored[option.name];
  }
  return offer;
}

void warn_of_first_rate(const Checkpoint& checkpoint, const TrainOptions& options, OptionTable& table) {
  const double rate = TrainingState::from_json(checkpoint.training(), checkpoint.path()).schedule.learning_rate;
  const double given = options.initial_learning_rate();
  const bool is_first_rate = checkpoint.options().value("learning_rate", nlohmann::json()) == given;
  if (options.resume || !table.find("learning_rate").is_given() || !is_first_rate || rate == given) return;
  table.warn(
      fmt::format("-learning_rate {} is the rate that the run began with, so it goes on at its current {:g}. Any "
                  "other value replaces that",
                  given, rate));
}

// A run that has merged a checkpoint's words into those of -data has more than that file.
void check_same_vocabularies(const DataFile& data, const Checkpoint& start, VocabularyUpdate update,
                             OptionTable& table) {
  const Vocabularies& own = start.vocabularies();
  Vocabularies given =
      update == VocabularyUpdate::merge ? with_words_of(data.vocabularies(), own) : data.vocabularies();
  if (has_marks(own)) add_marks(given);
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

void check_vocabularies(const DataFile& data, const Checkpoint& start, bool updates, VocabularyUpdate update,
                        OptionTable& table) {
  const Vocabularies& old = start.vocabularies();
  if (!updates) {
    check_same_vocabularies(data, start, update, table);
  } else if (update == VocabularyUpdate::merge && (old.source_segmenter != data.vocabularies().source_segmenter ||
                                                   old.target_segmenter != data.vocabularies().target_segmenter)) {
    throw Error("{} and {} have different subword models. -update_vocab merge grows those only from text", start.path(),
                data.path());
  }
  if (old.has_features_of(data.vocabularies())) return;
  throw Error("{} and {} differ in their word features. Preprocess with {}", start.path(), data.path(),
              old.has_features() ? "the checkpoint's as -features_vocabs_prefix, which -dry_run -save_vocab writes"
                                 : "-text_rules 2, which reads labels as plain text");
}

}  // namespace

bool continues_run(const Checkpoint& checkpoint, const TrainOptions& options) {
  return options.continues && !checkpoint.training().is_null();
}

// A run that began in one precision can go on where that precision is missing.
std::string continued_precision(const Checkpoint& checkpoint, const TrainOptions& options) {
  const std::string stored = to_text(stored_texts(checkpoint.options().value("precision", nlohmann::json("auto"))));
  const auto is_stored = [&](kernels::Precision precision) { return stored == nmt::name_of(precision); };
  const bool is_offered = std::ranges::any_of(options.any_device().traits().precisions, is_stored) &&
                          !(stored == "int8" && lacks_int8(options.device.gemm));
  return is_offered ? stored : stored == "tf32" ? "fp32" : "auto";
}

void merge_checkpoint(const Checkpoint& checkpoint, const TrainOptions& options, OptionTable& table) {
  const bool resuming = continues_run(checkpoint, options);
  if (!resuming && options.preset != Preset::none && options.preset != Preset::finetune)
    throw UsageError(
        "a preset's learning rate would undo what -train_from has learnt. Give -preset none or -preset finetune");
  follow_copied_run(checkpoint, options, table);
  const Restart restart = resuming ? Restart::on_continue : Restart::on_train_from;
  const VocabularyUpdate update = resuming ? VocabularyUpdate::none : options.update_vocab;
  const auto is_fixed = [&](const Option& option) {
    return option.fixed >= restart && !reset_by_update_vocab(option, update);
  };

  const nlohmann::json offer = offer_of(checkpoint, restart, update, options, table);
  const std::vector<const Option*> differing = table.merge(offer, {Source::checkpoint, checkpoint.path()});
  Texts conflicts = architecture_differences(options.model, checkpoint.model_options());
  for (const Option* option : differing) {
    if (is_fixed(*option)) conflicts.push_back(describe_conflict(*option, offer));
  }
  if (options.subwords.training.vocab_size > 0 && !checkpoint.vocabularies().target_segmenter.subwords &&
      conflicts.empty() && update != VocabularyUpdate::replace) {
    conflicts.emplace_back("-subword_vocab_size (it has no subwords)");
  }
  refuse_conflicts(checkpoint.path(), resuming ? "continued" : "trained on", conflicts);

  for (const Option& option : table.options()) {
    // A merge trains subwords on the new corpus, with the options that are given.
    const bool shapes_new_words = update != VocabularyUpdate::none && option.reset != Reset::never;
    if (!is_fixed(option) || shapes_new_words || !option.is_changed() || offer.contains(option.name)) continue;
    table.warn(fmt::format("-{} {} has no effect, since {} brings the weights and the vocabularies", option.name,
                           to_text(option.value()), checkpoint.path()));
  }
  if (resuming) warn_of_first_rate(checkpoint, options, table);
}

void merge_data_file(const DataFile& data, const Checkpoint* start, const TrainOptions& options, OptionTable& table) {
  const bool updates =
      start != nullptr && !continues_run(*start, options) && options.update_vocab != VocabularyUpdate::none;
  if (updates && options.update_vocab == VocabularyUpdate::extend)
    throw UsageError("-update_vocab extend needs text, and not -data");
  nlohmann::json offer = data.options();
  set_stored_rules(data.vocabularies().rules, table, offer);
  for (const char* name : {"src_lang", "tgt_lang"}) {
    if (offer.value(name, nlohmann::json()) == nlohmann::json("")) offer.erase(name);
  }
  for (const Option& option : table.options()) {
    if (option.describes_corpus) table.needs({option.name.c_str()}, false, "text to train on, and not -data");
    const bool is_the_checkpoints = start != nullptr && !updates && option.fixed == Restart::on_train_from;
    if (option.describes_corpus || is_the_checkpoints) offer.erase(option.name);
  }
  if (start != nullptr) check_vocabularies(data, *start, updates, options.update_vocab, table);

  Texts conflicts;
  for (const Option* option : table.merge(offer, {Source::data_file, data.path()})) {
    if (option->origin.source != Source::config_file || option->is_changed()) {
      conflicts.push_back(describe_conflict(*option, offer));
      continue;
    }
    // A configuration that OpenNMT saved lists the options of preprocessing at their defaults, even beside -data.
    const Texts stored = stored_texts(offer[option->name]);
    table.warn(fmt::format("{}{} has no effect, since {} was made with {}", option->origin.prefix(), option->name,
                           data.path(), or_none(stored)));
    table.give(option->name, stored, {Source::derived, data.path()});
  }
  refuse_conflicts(data.path(), "trained on", conflicts);
}

}  // namespace nmt
