#include "nmt/config/option_checks.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"
#include "nmt/io/output_checks.h"
#include "nmt/run/checkpoint_names.h"

namespace nmt {
namespace {

// An option that was given, and not at its default, needs what would give it an effect.
void check_effects(const TrainOptions& options, const OptionTable& table, bool validates) {
  const ModelOptions& model = options.model;
  const std::string_view validation = "-valid_src and -valid_tgt";
  table.needs({"valid_every", "validation_metric", "early_stopping", "start_decay_score_delta", "tune_search"},
              validates, validation);
  table.needs({"mono_lang"}, !options.monolingual.empty(), "-mono_tgt");
  table.needs({"decay"}, validates || options.schedule.rule != DecayRule::score_only, validation);
  table.needs({"bleu_tokenize"}, options.validation_metric == ValidationMetric::bleu || is_usual(options.bleu_tokenize),
              "-validation_metric bleu");
  table.needs({"learning_rate_decay", "decay", "decay_method", "start_decay_at", "start_decay_score_delta",
               "min_learning_rate"},
              options.decays(), "-optim sgd or adam");
  table.needs({"learning_rate"}, options.optim != kernels::UpdateMethod::adadelta || options.learning_rate == 1.0,
              "another -optim than adadelta, which has no rate");
  table.needs({"start_decay_at"}, options.schedule.rule != DecayRule::score_only, "another -decay than score_only");
  table.needs({"start_decay_score_delta"}, options.schedule.rule != DecayRule::epoch_only,
              "another -decay than epoch_only");
  const bool linear = options.schedule.rule == DecayRule::linear;
  table.needs({"learning_rate_decay", "decay_method", "start_decay_at", "start_decay_score_delta", "min_learning_rate"},
              !linear, "another -decay than linear");
  table.needs({"decay_share"}, linear, "-decay linear");
  table.needs({"adam_beta1", "adam_beta2", "weight_decay"}, options.optim == kernels::UpdateMethod::adam,
              "-optim adam");
  table.needs({"decay_method"}, options.optim != kernels::UpdateMethod::sgd,
              "an optimiser that has moments, such as -optim adam");
  table.needs({"sample_type"}, options.batches.sampling.pairs > 0, "-sample");
  table.needs({"curriculum"}, options.batches.sort, "batches that are sorted by length, and not -sort false");
  table.needs({"sort"}, options.batches.uneven_batches, "-uneven_batches");
  table.needs({"profiler_depth"}, options.profiler.enabled() || options.profiler_steps > 0, "-profiler");
  table.needs({"profiler_trace_skip", "profiler_trace_steps"}, !options.profiler.trace.empty(), "-profiler_trace");
  table.needs({"feat_vec_size"}, model.feat_merge == Merge::sum, "-feat_merge sum");
  table.needs({"feat_vec_exponent"}, model.feat_merge == Merge::concat, "-feat_merge concat");
  table.needs({"brnn_merge"}, model.merges_by_option(), "-encoder_type brnn, dbrnn or pdbrnn");
  table.needs({"pdbrnn_reduction", "pdbrnn_merge"}, model.encoder_type == EncoderType::pdbrnn, "-encoder_type pdbrnn");
  table.needs({"residual"}, model.has_residual(), "3 -layers, or 2 with word vectors as wide as they are");
  if (model.variational())
    table.needs({"cudnn"}, false, "-dropout_type naive: cuDNN cannot mask its recurrent connections");
}

// Both directions read the corpus, and a resumed run reads the monolingual text again.
void check_monolingual(const TrainOptions& options) {
  const Texts& languages = options.monolingual_languages;
  if (options.monolingual.empty()) return;
  for (const std::string& path : options.input_files()) {
    if (path.empty() || path == options.train_from) continue;
    if (path == "-" || (std::filesystem::exists(path) && !can_read_twice(path)))
      throw UsageError("-mono_tgt needs files that can be read several times, and {} is a pipe", path);
  }
  if (languages.size() > 1 && languages.size() != options.monolingual.size())
    throw UsageError("-mono_lang needs one language for all of -mono_tgt, or one for each of its {} files",
                     options.monolingual.size());
  const Texts& targets = options.train.target_languages;
  if (languages.empty() && std::set(targets.begin(), targets.end()).size() > 1)
    throw UsageError("-mono_tgt needs -mono_lang, since -tgt_lang has several languages");
  for (const std::string& language : languages) {
    if (std::ranges::count(targets, language) == 0)
      throw UsageError("-mono_lang {} is not among the languages of -tgt_lang", language);
  }
}

// The names of the epochs' checkpoints are not known in advance, so they are told by their form.
void check_outputs(const TrainOptions& options, const OptionTable& table) {
  // The later members would start from what the first had left of the file.
  const std::optional<std::string> start = prefix_of_checkpoint(options.train_from);
  if (options.ensemble > 1 && !options.continues && start &&
      same_file(checkpoint_path(*start, kLatestSuffix), checkpoint_path(options.save_model, kLatestSuffix)))
    throw UsageError("an ensemble cannot replace {}, which each member starts from. Name another -save_model",
                     options.train_from);
  for (const NamedPath& output : paths_of(table)) {
    const std::optional<std::string> prefix = prefix_of_checkpoint(output.path);
    if (!output.is_output || output.option == "save_model" || !prefix) continue;
    if (same_file(checkpoint_path(*prefix, kLatestSuffix), checkpoint_path(options.save_model, kLatestSuffix)))
      throw UsageError("-{} {} would overwrite a checkpoint of -save_model", output.option, output.path);
  }
}

}  // namespace

void check_file_lists(const TrainOptions& options, const OptionTable& table) {
  const auto check = [&](const char* flag, std::size_t files, std::string_view use) {
    const std::size_t count = table.find(flag).texts().size();
    if (count == 0) return;
    if (!options.data.empty()) throw UsageError("-{} needs text files, since -data has joined them", flag);
    if (count != files)
      throw UsageError("-{} needs one value for each {} file, so {} and not {}", flag, use, files, count);
  };
  check("corpus_weights", options.train.parts().size() + options.monolingual.size(), "training");
  check("valid_names", options.valid.parts().size(), "validation");
  check_monolingual(options);
  const Texts& names = options.valid_names;
  if (std::set(names.begin(), names.end()).size() < names.size())
    throw UsageError("-valid_names {} has a name twice", to_text(names));
}

void check_feature_options(const TrainOptions& options, const Vocabularies& vocabularies, Log& log) {
  check_features(options, vocabularies, log);
  const ModelOptions& model = options.model;
  check_feature_list("src_word_vec_size", model.src_word_vec_size, vocabularies, 0);
  check_feature_list("tgt_word_vec_size", model.tgt_word_vec_size, vocabularies, 1);
  if (options.subword_dropout > 0 && !vocabularies.source_segmenter.subwords && !vocabularies.target_segmenter.subwords)
    log.warning("-subword_dropout has no effect without subwords");
  if (!options.monolingual.empty() && vocabularies.has_features())
    throw UsageError("-mono_tgt takes text without labels, but the corpus has word features");
  const ModelOptions defaults;
  const bool is_set = model.feat_merge != defaults.feat_merge || model.feat_vec_exponent != defaults.feat_vec_exponent;
  if (is_set && !vocabularies.has_features())
    log.warning("The -feat_ options have no effect, since no word has labels");
  if (model.residual && options.preset == Preset::none && !model.fitted_to({vocabularies}).has_residual())
    log.warning(
        "-residual has no effect, since the labels' vectors make the first layers' inputs wider than -rnn_size");
}

void check_options(const TrainOptions& options, OptionTable& table, bool validates) {
  if (options.continues && options.train_from.empty()) throw UsageError("-continue needs -train_from");
  if (options.resume && options.overwrite)
    throw UsageError("-resume goes on with the run that -overwrite would replace");
  if (options.train.empty() && options.data.empty())
    throw UsageError(
        "-train_src and -train_tgt are required, or else -train_tsv, -train_csv, -train_tmx, -train_dir or -data");
  check_text_options(options, table);
  check_file_lists(options, table);
  table.needs({"update_vocab"}, !options.train_from.empty(), "-train_from");
  if (options.saves() && options.save_model.empty()) throw UsageError("-save_model is required");
  if (options.dry_run && options.profiler_steps > 0)
    throw UsageError("-dry_run computes nothing for -profiler_steps to time");
  table.needs({"dry_run", "profiler_steps"}, !options.advise, "a run of its own, and not -advise");
  if (options.advise && options.batches.ranks > 1)
    throw UsageError("-advise times one process. Run it without the launcher");
  // A configuration that profiles its run should serve for -advise as it is.
  table.warn_unless({"profiler_output", "profiler_trace"}, !options.advise, "a run of its own, and not -advise");
  if (options.profiler_steps == 1 || options.profiler_steps == 2) {
    throw UsageError("-profiler_steps needs 3 batches or more for an error range, not {}", options.profiler_steps);
  }
  if (std::ranges::count(options.input_files(), "-") > 1)
    throw UsageError("only one of the files can be standard input (-)");
  if (options.end_epoch != 0 && options.start_epoch > options.end_epoch) {
    throw UsageError("-start_epoch {} is after -end_epoch {}", options.start_epoch, options.end_epoch);
  }
  if (options.end_epoch == 0 && options.schedule.rule == DecayRule::linear)
    throw UsageError("-end_epoch 0 sets no end, but -decay linear counts back from it");
  if (options.initial_learning_rate() * options.adam.weight_decay >= 1) {
    throw UsageError("-weight_decay {} at -learning_rate {} would erase the weights in one update",
                     options.adam.weight_decay, options.initial_learning_rate());
  }
  if (options.initial_learning_rate() < options.schedule.min_learning_rate) {
    throw UsageError("-learning_rate {} is below -min_learning_rate {}", options.initial_learning_rate(),
                     options.schedule.min_learning_rate);
  }
  check_options(options.model);
  check_effects(options, table, validates);
  if (options.split_generator && options.sampled_softmax > 0)
    throw UsageError(
        "-split_generator computes the whole softmax, and cannot be combined with -sampled_softmax {}. Give "
        "-sampled_softmax 0",
        options.sampled_softmax);
  table.warn_unless({"comm_timeout", "split_generator"}, options.batches.ranks > 1, "several processes");
  table.warn_unless({"dropout_type"}, options.model.dropout_type != DropoutType::by_word || options.model.dropout_input,
                    "-dropout_input");
  warn_of_idle_options(options.any_device(), table);
  check_outputs(options, table);
}

}  // namespace nmt
