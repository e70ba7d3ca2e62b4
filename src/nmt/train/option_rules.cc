#include "nmt/train/option_rules.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "nmt/errors.h"
#include "nmt/options/option_table.h"
#include "nmt/storage/checkpoint.h"

namespace nmt {
namespace {

// They belong to one start of the program, or to its machine.
constexpr std::array kNeverInherited{"train_from", "continue",     "max_steps",       "threads",    "backend",
                                     "log_level",  "gpuid",        "fallback_to_cpu", "cudnn",      "cuda_graphs",
                                     "gemm",       "blas_library", "profiler_trace",  "save_vocab", "resume",
                                     "overwrite",  "time_limit"};
// A saved place in the data, or the run's other state, means nothing once these change.
constexpr std::array kFixedByRun{"max_batch_size", "max_tokens",  "uneven_batches", "accum_count",      "seed",
                                 "optim",          "start_epoch", "average_decay",  "validation_metric"};
constexpr std::array kFixedByMoments{"fix_word_vecs_enc", "fix_word_vecs_dec"};
// They shape what the checkpoint already holds.
constexpr std::array kSpentOnCheckpoint{
    "src_vocab_size",     "tgt_vocab_size", "src_words_min_frequency", "tgt_words_min_frequency",
    "src_vocab",          "tgt_vocab",      "src_subword_model",       "tgt_subword_model",
    "subword_vocab_size", "subword_type",   "subword_joint",           "subword_coverage",
    "subword_sample",     "param_init",     "pre_word_vecs_enc",       "pre_word_vecs_dec"};

void check_corpus(const CorpusFiles& files, std::string_view use) {
  if (files.source.size() == files.target.size()) return;
  if (files.source.empty() || files.target.empty()) throw UsageError("-{0}_src and -{0}_tgt go together", use);
  throw UsageError("-{0}_src lists {1} files, but -{0}_tgt lists {2}", use, files.source.size(), files.target.size());
}

// An option that was given, and not at its default, needs what would give it an effect.
void check_effects(const TrainOptions& options, const OptionTable& table) {
  const auto needs = [&](std::initializer_list<const char*> names, bool holds, std::string_view what) {
    for (const char* name : names) {
      const Option& option = table.find(name);
      if (!holds && option.given && option.value() != option.default_value)
        throw UsageError("-{} {} needs {}", name, to_text(option.value()), what);
    }
  };
  const ModelOptions& model = options.model;
  const SideOptions& source = options.corpus.source;
  const SideOptions& target = options.corpus.target;
  const std::string_view validation = "-valid_src and -valid_tgt";
  needs({"valid_every", "validation_metric", "early_stopping", "start_decay_score_delta"}, !options.valid.empty(),
        validation);
  needs({"decay"}, !options.valid.empty() || options.schedule.rule != DecayRule::score_only, validation);
  needs({"bleu_tokenize"}, options.validation_metric == ValidationMetric::bleu, "-validation_metric bleu");
  needs({"learning_rate_decay", "decay", "decay_method", "start_decay_at", "start_decay_score_delta",
         "min_learning_rate"},
        options.decays(), "-optim sgd or adam");
  needs({"learning_rate"}, options.optim != kernels::UpdateMethod::adadelta,
        "another -optim than adadelta, which has no rate");
  needs({"subword_type", "subword_joint", "subword_coverage", "subword_sample"},
        options.subwords.training.vocab_size > 0, "-subword_vocab_size");
  needs({"subword_vocab_size"}, source.subword_model.empty() || target.subword_model.empty(),
        "a side that -src_subword_model and -tgt_subword_model leave open");
  needs({"src_vocab_size", "src_words_min_frequency"}, source.vocab.empty(),
        "a vocabulary made from the text, and not -src_vocab");
  needs({"tgt_vocab_size", "tgt_words_min_frequency"}, target.vocab.empty(),
        "a vocabulary made from the text, and not -tgt_vocab");
  needs({"start_decay_at"}, options.schedule.rule != DecayRule::score_only, "another -decay than score_only");
  needs({"start_decay_score_delta"}, options.schedule.rule != DecayRule::epoch_only, "another -decay than epoch_only");
  needs({"profiler_depth"}, options.profiler.enabled() || options.profiler_steps > 0, "-profiler");
  needs({"profiler_trace_skip", "profiler_trace_steps"}, !options.profiler.trace.empty(), "-profiler_trace");
  needs({"brnn_merge"}, model.directions() == 2, "-encoder_type brnn or dbrnn");
  needs({"residual"},
        model.skips_encoder_layer(0) || model.skips_decoder_layer(0) ||
            std::max(model.encoder_layers(), model.decoder_layers()) > 2,
        "3 -layers, or 2 with word vectors as wide as they are");
  if (model.variational() && table.has("cudnn"))
    needs({"cudnn"}, false, "-dropout_type naive: cuDNN cannot mask its recurrent connections");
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

void check_options(const TrainOptions& options, const OptionTable& table) {
  if (options.continues && options.train_from.empty()) throw UsageError("-continue needs -train_from");
  if (options.resume && options.overwrite)
    throw UsageError("-resume goes on with the run that -overwrite would replace");
  if (options.train.empty()) throw UsageError("-train_src and -train_tgt are required, or else -train_tsv");
  check_corpus(options.train, "train");
  check_corpus(options.valid, "valid");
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
  check_effects(options, table);
}

}  // namespace nmt
