#include "nmt/train/train_options.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "nmt/errors.h"
#include "nmt/options/option_table.h"
#include "nmt/storage/checkpoint.h"

namespace nmt {
namespace {

void declare_data(OptionTable& table, TrainOptions& options) {
  table.section("Data");
  table.add("train_src", options.train.source, "Source sentences, tokenised, one a line. Required.");
  table.add("train_tgt", options.train.target, "Their translations, line by line. Required.");
  table.add("valid_src", options.valid.source, "Source sentences for the perplexity after each epoch.");
  table.add("valid_tgt", options.valid.target, "Their translations.");
  const auto declare_side = [&](const std::string& prefix, const std::string& side, SideOptions& fields) {
    table.add(prefix + "_vocab_size", fields.vocab_size, {0},
              fmt::format("Keep the most frequent {} words, and the 4 special ones. 0 keeps all.", side));
    table.add(
        prefix + "_words_min_frequency", fields.min_frequency, {0},
        fmt::format("Keep the {} words that occur this often. Unless 0, it overrides -{}_vocab_size.", side, prefix));
    table.add(prefix + "_seq_length", fields.seq_length, {1},
              fmt::format("Drop pairs with more {} tokens, in validation too.", side));
  };
  declare_side("src", "source", options.corpus.source);
  declare_side("tgt", "target", options.corpus.target);

  table.section("Batches");
  table.add("max_batch_size", options.batches.max_batch_size, {1}, "Most sentence pairs in a batch.");
  table.add("max_tokens", options.batches.max_tokens, {0},
            "Most source tokens in a batch, counting each sentence as long as the longest. 0 sets no cap.");
  table.add("uneven_batches", options.batches.uneven_batches, "Let a batch mix source lengths.");
}

void declare_optimization(OptionTable& table, TrainOptions& options) {
  table.section("Optimisation");
  table.add_choice("optim", options.optim, {"sgd", "adam"}, "The optimiser.");
  table.add("learning_rate", options.learning_rate, {0},
            "The initial rate. The default is 1 for sgd and 0.001 for adam.");
  table.add("max_grad_norm", options.max_grad_norm, {0},
            "Clip the gradient, a mean over the batch's sentences, to this norm. 0 does not clip.");
  table.add("label_smoothing", options.label_smoothing, {0, 1, true},
            "Share of each label that is spread over the whole vocabulary. Perplexities are reported without it.");
  ScheduleOptions& schedule = options.schedule;
  table.add("learning_rate_decay", schedule.factor, {0, 1}, "A decay multiplies the rate by this.");
  table.add_choice("decay", schedule.rule, {"default", "epoch_only", "score_only"},
                   "Which of the next two conditions decays the rate after an epoch. With default, either does, and "
                   "then every later epoch does too.");
  table.add("start_decay_at", schedule.start_epoch, {0}, "Decay after this epoch and after each later one.");
  table.add("start_decay_score_delta", schedule.score_delta, {0},
            "Decay when validation perplexity fell by less than this since the epoch before.");
  table.add("min_learning_rate", schedule.min_learning_rate, {0}, "Stop once the rate is below this.");
}

void declare_run(OptionTable& table, TrainOptions& options) {
  table.section("Run");
  table.add("start_epoch", options.start_epoch, {1, 1'000'000}, "The number of the first epoch.");
  table.add("end_epoch", options.end_epoch, {0}, "The last epoch. 0 sets no limit.");
  table.add("max_steps", options.max_steps, {0},
            "Save and stop after this update, counted from 0 unless -continue is given. 0 sets no limit.");
  table.add("seed", options.seed, {0}, "Decides the initial weights, the batches, their order and dropout.");
  table.add("report_every", options.report_every, {1}, "Batches from one log line to the next.");
  table.add("dry_run", options.dry_run,
            "Log the corpus's counts and an epoch's operations, memory and checkpoint size. Do not train.");

  declare(table, options.profiler);
  table.add("profiler_steps", options.profiler_steps, {0},
            "Time this many batches, 3 or more, and log the epoch that they project. Save no model.");

  table.section("Checkpoints");
  table.add("save_model", options.save_model, "The start of the checkpoints' paths. Required to train.");
  table.add("save_every", options.save_every, {0}, "Batches between saves within an epoch. 0 saves at its end only.");
  table.add("save_every_epochs", options.save_every_epochs, {1},
            "Epochs between checkpoints that are kept under their own names. The last epoch always is.");
  table.add("train_from", options.train_from, "Start from this checkpoint's weights, architecture and vocabularies.");
  table.add("continue", options.resume,
            "With -train_from, go on with that run: its options, optimiser, schedule and place in the data.");
}

// They belong to one start of the program, or to its machine.
constexpr std::array kNeverInherited{"train_from", "continue",    "max_steps",      "threads",
                                     "backend",    "log_level",   "gpuid",          "fallback_to_cpu",
                                     "cudnn",      "cuda_graphs", "profiler_trace", "gemm"};

// A saved place in the data, or the optimiser's state, means nothing once these change.
constexpr std::array kFixedByRun{"max_batch_size", "max_tokens", "uneven_batches", "seed", "optim", "start_epoch"};

// They shape what the checkpoint already holds.
constexpr std::array kSpentOnCheckpoint{"src_vocab_size", "tgt_vocab_size", "src_words_min_frequency",
                                        "tgt_words_min_frequency", "param_init"};

}  // namespace

void declare(OptionTable& table, TrainOptions& options) {
  declare_data(table, options);
  declare(table, options.model);
  table.add("param_init", options.param_init, {0, 1000}, "Initial weights are uniform within plus and minus this.");
  declare_optimization(table, options);
  declare_run(table, options);
  table.lack(
      "data save_data src_vocab tgt_vocab shuffle sort keep_frequency features_vocabs_prefix time_shift_feature "
      "data_type train_dir src_suffix tgt_suffix gsample* check_plength preprocess_pthreads "
      "report_progress_every rnn_type brnn dbrnn pdbrnn* input_feed global_attention residual enc_layers dec_layers "
      "bridge attention dropout_type dropout_input dropout_words pre_word_vecs_* fix_word_vecs_* feat_* curriculum "
      "start_iteration save_validation_translation_every validation_metric scheduled_sampling* update_vocab "
      "decay_method sample* model_type cnn_* async_parallel* no_nccl disable_mem_optimization exp exp_host exp_port");
}

void inherit_options(const Checkpoint& checkpoint, OptionTable& table, TrainOptions& options) {
  const bool resuming = options.resume && !checkpoint.training().is_null();
  ModelOptions architecture = checkpoint.model_options();
  OptionTable architecture_table;
  declare(architecture_table, architecture);

  nlohmann::json inherited = resuming ? checkpoint.options() : nlohmann::json::object();
  for (const char* name : kNeverInherited) inherited.erase(name);
  for (const char* name : kSpentOnCheckpoint) {
    if (checkpoint.options().contains(name)) inherited[name] = checkpoint.options()[name];
  }
  inherited.update(architecture_table.to_json());
  const std::vector<std::string> changed = table.restore(inherited, checkpoint.path());

  std::vector<std::string> conflicts = architecture_differences(options.model, architecture);
  for (const std::string& name : changed) {
    const auto among = [&](const auto& names) { return std::ranges::find(names, name) != names.end(); };
    if (!among(kSpentOnCheckpoint) && !among(kFixedByRun)) continue;
    const nlohmann::json& had = inherited[name];
    conflicts.push_back(fmt::format("-{} {} (it has {})", name, to_text(table.find(name).value()),
                                    had.is_string() ? had.get<std::string>() : had.dump()));
  }
  if (!conflicts.empty()) {
    throw UsageError("{} cannot {} with {}", checkpoint.path(), resuming ? "be continued" : "be trained on",
                     fmt::join(conflicts, ", "));
  }
}

void check_options(const TrainOptions& options) {
  if (options.resume && options.train_from.empty()) throw UsageError("-continue needs -train_from");
  if (options.train.source.empty()) throw UsageError("-train_src is required");
  if (options.train.target.empty()) throw UsageError("-train_tgt is required");
  if (options.saves() && options.save_model.empty()) throw UsageError("-save_model is required");
  if (options.dry_run && options.profiler_steps > 0)
    throw UsageError("-dry_run computes nothing for -profiler_steps to time");
  if (options.profiler_steps == 1 || options.profiler_steps == 2) {
    throw UsageError("-profiler_steps needs 3 batches or more for an error range, not {}", options.profiler_steps);
  }
  if (options.valid.source.empty() != options.valid.target.empty()) {
    throw UsageError("-valid_src and -valid_tgt go together");
  }
  const std::array paths{options.train.source, options.train.target, options.valid.source, options.valid.target};
  if (std::ranges::count(paths, "-") > 1) throw UsageError("only one of the corpus files can be standard input (-)");
  if (options.schedule.rule == DecayRule::score_only && options.valid.source.empty()) {
    throw UsageError("-decay score_only needs -valid_src and -valid_tgt");
  }
  if (options.end_epoch != 0 && options.start_epoch > options.end_epoch) {
    throw UsageError("-start_epoch {} is after -end_epoch {}", options.start_epoch, options.end_epoch);
  }
  if (options.initial_learning_rate() < options.schedule.min_learning_rate) {
    throw UsageError("-learning_rate {} is below -min_learning_rate {}", options.initial_learning_rate(),
                     options.schedule.min_learning_rate);
  }
}

}  // namespace nmt
