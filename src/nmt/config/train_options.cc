#include "nmt/config/train_options.h"

#include <fmt/format.h>

#include <cctype>

#include "nmt/base/option_table.h"
#include "nmt/checkpoint/checkpoint.h"
#include "nmt/run/checkpoint_names.h"
#include "nmt/unicode/language_names.h"

namespace nmt {
namespace {

void declare_data(OptionTable& table, TrainOptions& options) {
  using enum Restart;
  declare(table, static_cast<TextOptions&>(options));

  table.section("Monolingual text", on_continue).describes_corpus = true;
  table.add_paths("mono_tgt", options.monolingual,
                  "Sentences in the target language that have no translation. The run trains a model of the other "
                  "direction, translates them back, and trains on those pairs too.");
  table.add_list("mono_lang", options.monolingual_languages, "language tags such as en or pt-BR", is_language_tag,
                 "The language of each of those files, where -tgt_lang has several.");

  table.section("Prepared data", never);
  table.add_path("data", options.data, "The file of nmt-preprocess, in place of the text and of the options above.")
      .inherit(on_continue);
  table.add("demo", options.demo, "Train on the sample corpus that comes with nmt, with settings that suit it.");
  table
      .add_path_prefix(
          "save_vocab", options.save_vocab,
          "Write the vocabularies to this prefix, as .src.dict and .tgt.dict, and any subword models as .src.model "
          "and .tgt.model.")
      .writes(vocabulary_outputs());

  table.section("Batches").fix(on_continue);
  table.add("augment", options.augment,
            "Teach a model of plain text to copy placeholders and to translate single words, with pairs that are made "
            "from the corpus's own word alignment. A word list gains entries that are spliced from its own.");
  table.add("subword_dropout", options.subword_dropout, {0, 0.9},
            "In training, cut each subword into smaller ones with this probability, anew in each epoch.");
  table.add("max_batch_size", options.batches.max_batch_size, {1}, "Most sentence pairs in a batch.");
  table.add("max_tokens", options.batches.max_tokens, {0},
            "Most source tokens in a batch, counting each sentence as long as the longest. 0 sets no cap.");
  table.add("uneven_batches", options.batches.uneven_batches, "Let a batch mix source lengths.");
  table.add("sort", options.batches.sort,
            "Batch pairs of similar lengths. With false, each batch is a random sample, which needs -uneven_batches. "
            "That learns more in an epoch, but a GPU then computes more padding.");
  table.add("corpus_weights", options.batches.corpus_weights, {1e-6, 1e6},
            "Mix the training files' pairs in these proportions, one for each file and then for each of -mono_tgt. An "
            "epoch ends when the first file runs out.");
  table.add("sample", options.batches.sampling.pairs, {0},
            "Unless 0, an epoch has only about this many pairs, in whole batches.");
  table
      .add_choice("sample_type", options.batches.sampling.type, {"uniform", "partition"},
                  "uniform draws an epoch's batches at random. partition takes all batches in turn, with all lengths "
                  "in each epoch.")
      .lacks({"perplexity"});
  table.add("curriculum", options.batches.curriculum, {0},
            "Up to this epoch, batches come in order of source length, shortest first.");
  table.add("accum_count", options.batches.accum_count, {1, 100'000},
            "Batches whose gradients add up to one update. A resumed run keeps the size of its updates, on any number "
            "of processes that divides it.");
}

void declare_optimization(OptionTable& table, TrainOptions& options) {
  using enum Restart;
  table.section("Optimisation", on_continue);
  table.add_choice("optim", options.optim, {"sgd", "adam", "adagrad", "adadelta"}, "The optimiser.").fix(on_continue);
  table.add("learning_rate", options.learning_rate, {0},
            "The initial rate. The default is 1 for sgd, 0.001 for adam and 0.1 for adagrad. adadelta has none.");
  table.add("adam_beta1", options.adam.beta1, {0, 1, true}, "The part of Adam's mean gradient that an update keeps.");
  table.add("adam_beta2", options.adam.beta2, {0, 1, true}, "The same for its mean squared gradient.");
  table.add("weight_decay", options.adam.weight_decay, {0, 10},
            "Each of Adam's updates shrinks the weights by this times the rate, as AdamW does. Biases do not decay.");
  table.add("max_grad_norm", options.max_grad_norm, {0},
            "Clip the gradient, a mean over the update's sentences, to this norm. 0 does not clip.");
  table.add(
      "label_smoothing", options.label_smoothing, {0, 1, true},
      "Probability mass spread evenly over the vocabulary in the cross-entropy. Perplexities are reported without "
      "it.");
  table.add("sampled_softmax", options.sampled_softmax, {0, kMaxVocabulary},
            "Train the softmax on each update's own words and this many sampled ones. Validation and translation stay "
            "exact. 0 trains on all words.");
  table.add("sparse_gradient", options.sparse_gradient,
            "On the CPU, keep about a hundred entries in each row of the softmax's gradient, drawn without bias. The "
            "loss stays exact. It is faster with a large target vocabulary.");
  table
      .add("split_generator", options.split_generator,
           "Under mpirun, each process holds a range of the target words, with their vectors and their part of the "
           "softmax. That saves memory, and the largest gradient no longer travels.")
      .inherit(Restart::on_continue);
  ScheduleOptions& schedule = options.schedule;
  table.add("warmup_steps", schedule.warmup_steps, {0}, "Updates of linear warm-up, from a learning rate of 0.");
  table.add("learning_rate_decay", schedule.factor, {0, 1}, "A decay multiplies the rate by this.");
  table.add_choice("decay", schedule.rule, {"default", "epoch_only", "score_only", "linear"},
                   "Which of the next two conditions decays the rate after an epoch. With default, either does, and "
                   "then every later epoch does too. linear heeds neither, and lowers the rate at each update, to 0 at "
                   "the end of -end_epoch.");
  table.add("start_decay_at", schedule.start_epoch, {0}, "Decay after this epoch and after each later one.");
  table.add("start_decay_score_delta", schedule.score_delta, {0},
            "Decay when the validation score improved by less than this since the epoch before.");
  table.add("decay_share", schedule.linear_share, {0.01, 1},
            "With -decay linear, the rate falls over this last part of the run, and is constant before it.");
  table.add("min_learning_rate", schedule.min_learning_rate, {0}, "Stop once the rate is below this.");
  table.add_choice("decay_method", schedule.method, {"default", "restart"},
                   "restart also clears the optimiser's moments at each decay.");
  table
      .add("average_decay", options.average_decay, {0, 0.5},
           "Validate and save an exponential moving average (EMA) of the weights: ema = (1 - d) ema + d w after each "
           "update, with a d such as 0.001. 0 keeps none.")
      .fix(on_continue);
  table.add(
      "ensemble", options.ensemble, {1, kMaxMembers},
      "Train this many models with different seeds, one after the other. The best checkpoint then holds them all, "
      "and they translate together.");
}

void declare_validation(OptionTable& table, TrainOptions& options) {
  using enum Restart;
  table.section("Validation", on_continue);
  const auto is_name = [](std::string_view text) {
    return !text.empty() &&
           std::ranges::all_of(text, [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; });
  };
  table.add_list("valid_names", options.valid_names, "names of letters, digits and underscores", is_name,
                 "A name for each validation file, which is then also scored and logged on its own.");
  table
      .add("hold_out", options.hold_out, {0, 1'000'000},
           "Validate on up to this many of the training pairs, and do not train on them. A preset chooses it where "
           "there are no validation files.")
      .fix(on_continue);
  table.add("valid_every", options.valid_every, {0},
            "Validate after every so many updates, as well as after each epoch.");
  table
      .add_choice(
          "validation_metric", options.validation_metric,
          {kValidationMetricNames.begin(), kValidationMetricNames.end()},
          "The score that picks the best checkpoint, stops early and decays the rate. The last three are of greedy "
          "translations, and perplexity breaks their ties. accuracy is the percentage of lines that are right.")
      .lacks({"ter", "dlratio"})
      .fix(on_continue);
  declare(table, options.bleu_tokenize);
  table.add("early_stopping", options.early_stopping, {0},
            "Stop after this many validations in a row without a new best. 0 never does.");
  table.add_choice(
      "tune_search", options.tune_search, {"none", "length", "mbr"},
      "After training, choose the search by chrF plus BLEU on the validation set, and store it in the best "
      "checkpoint. length tunes the length and the repeats. mbr also tries a wider beam and minimum Bayes risk, which "
      "are slower.");
}

void declare_run(OptionTable& table, TrainOptions& options) {
  using enum Restart;
  table.section("Run", on_continue);
  table.add("start_epoch", options.start_epoch, {1, 1'000'000}, "The number of the first epoch.").fix(on_continue);
  table.add("end_epoch", options.end_epoch, {0}, "The last epoch. 0 sets no limit.");
  table
      .add("max_steps", options.max_steps, {0},
           "Save and stop after this update, counted from 0 unless -continue is given. 0 sets no limit.")
      .inherit(never);
  table
      .add("time_limit", options.time_limit, {0},
           "Save and stop after this many minutes from the program's start. 0 sets no limit.")
      .inherit(never);
  table.add("seed", options.seed, {0}, "Decides the initial weights, the batches, their order and dropout.")
      .fix(on_continue);
  table.add("report_every", options.report_every, {1}, "Updates from one log line to the next.");
  table.add("dry_run", options.dry_run,
            "Log the corpus's counts and an epoch's FLOPs, memory and checkpoint size. Do not train.");

  declare(table, options.profiler);
  table.add("profiler_steps", options.profiler_steps, {0},
            "Time this many batches, 3 or more, and log the epoch that they project. Save no model.");
  table.add("advise", options.advise,
            "Time a few batches under each flag that could make this run faster, on the CPU and each GPU, and rank the "
            "flags. Save no model.");

  table.section("Checkpoints", on_continue);
  table
      .add_path_prefix("save_model", options.save_model,
                       "The start of the checkpoints' paths. A missing folder is made. Required to train.")
      .writes({{checkpoint_path("", kLatestSuffix), "train_from", Output::Format::checkpoint},
               {checkpoint_path("", kBestSuffix), "train_from", Output::Format::checkpoint},
               {std::string(kLockSuffix)}});
  table.add("save_every", options.save_every, {0}, "Updates between saves within an epoch. 0 saves at its end only.");
  table.add("save_every_minutes", options.save_every_minutes, {0},
            "Also save when the last save is this old. 0 never does.");
  table.add(
      "save_every_epochs", options.save_every_epochs, {0},
      "Epochs between checkpoints that are kept under their own names. The last epoch always is, and with 0 no other.");
  table.add("keep_checkpoints", options.keep_checkpoints, {0},
            "Delete all but this many of those, oldest first. 0 keeps all.");

  table.section("Starting and resuming", never);
  table.add_path("train_from", options.train_from,
                 "Start from this checkpoint's weights, architecture and vocabularies.");
  table
      .add_choice("update_vocab", options.update_vocab, {"none", "replace", "merge", "extend"},
                  "With -train_from, take the new corpus's vocabularies, or add its words and subwords to the "
                  "checkpoint's, or add only what those cannot spell, as -preset finetune does. Known words keep their "
                  "weights.")
      .fix(on_continue);
  table.add("continue", options.continues,
            "With -train_from, go on with that run: its options, optimiser, schedule and place in the data.");
  table.add("resume", options.resume,
            "Continue from -save_model's newest whole checkpoint if there is one, and start otherwise.");
  table.add("overwrite", options.overwrite, "Start a new run although -save_model has another's checkpoints.");
}

}  // namespace

void declare(OptionTable& table, TrainOptions& options) {
  using enum Restart;
  table.section("Preset").fix(on_continue);
  table.add_choice(
      "preset", options.preset, {"none", "fast", "best", "finetune"},
      "fast and best choose the subwords, the model and its training from the corpus's size and the device: a good "
      "model "
      "soon, or a better one in several times as long. finetune chooses a gentle training for the model of "
      "-train_from. Any option that is given beats them. none has OpenNMT's defaults. Without -optim, the default is "
      "fast for a new run on text, and "
      "finetune for a model that SGD is not known to have trained.");
  declare_data(table, options);
  declare(table, options.model);
  table.section("First weights").fix(on_train_from);
  table.add("param_init", options.param_init, {0, 1000},
            "Initial weights are uniform within plus and minus this. With 0, each layer has its own usual start.");
  table.add("unigram_bias", options.unigram_bias,
            "Start the generator's bias at the logarithms of the target words' frequencies.");
  table.add_path("pre_word_vecs_enc", options.pre_word_vecs_enc,
                 "Start the source word vectors from this word2vec or GloVe text file.");
  table.add_path("pre_word_vecs_dec", options.pre_word_vecs_dec,
                 "Start the target word vectors from this word2vec or GloVe text file.");
  declare_optimization(table, options);
  declare_validation(table, options);
  declare_run(table, options);
  declare(table, options.device, &options.parallel.gpuids);
  declare(table, options.parallel);
  table.unsupported(
      "save_data preprocess_pthreads report_progress_every brnn dbrnn pdbrnn attention dropout_words "
      "start_iteration save_validation_translation_every scheduled_sampling* sample_perplexity_* sample_vocab "
      "sample_tgt_vocab model_type cnn_* use_pos_emb max_pos async_parallel* disable_mem_optimization exp "
      "exp_host exp_port loglikelihood start_decay_ppl_delta");
  // OpenNMT's trainer has the search's flags for its validation.
  table.unsupported(
      "model beam_size max_sent_length replace_unk lexical_constraints phrase_table n_best max_num_unks "
      "target_subdict length_norm coverage_norm eos_norm lm_model lm_weight replace_unk_tagged "
      "limit_lexical_constraints placeholder_constraints pre_filter_factor dump_input_encoding save_beam_to");
}

std::vector<std::string> TrainOptions::input_files() const {
  std::vector<std::string> paths = text_files();
  paths.insert(paths.end(), {data, pre_word_vecs_enc, pre_word_vecs_dec, train_from});
  paths.insert(paths.end(), monolingual.begin(), monolingual.end());
  return paths;
}

// A file is translated back into the source language of the first training file that has its target language.
CorpusFiles TrainOptions::synthetic_files() const {
  CorpusFiles files;
  const std::vector<Languages> pairs = train.languages();
  for (const Languages& own : pair_languages({}, monolingual_languages, monolingual.size())) {
    const auto found = std::ranges::find(pairs, own.target, &Languages::target);
    const Languages& pair = found != pairs.end() ? *found : pairs.at(0);
    files.source.push_back(synthetic_path(save_model, files.source.size(), 0));
    files.target.push_back(synthetic_path(save_model, files.target.size(), 1));
    files.source_languages.push_back(pair.source);
    files.target_languages.push_back(pair.target);
  }
  return files;
}

}  // namespace nmt
