#include "nmt/config/preset.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "nmt/base/numbers.h"
#include "nmt/base/option_table.h"
#include "nmt/text/marks.h"

namespace nmt {
namespace {

int nearest_multiple(double value, int step) { return std::max(static_cast<int>(std::lround(value / step)), 1) * step; }

// The log and -save_config show the choices, which should be easy to read and to type.
double two_digits(double value) { return number_in<double>(fmt::format("{:.2g}", value)).value_or(value); }

// Makes the choices in an order in which each can read the options that came before it, whoever set those.
class PresetChooser {
 public:
  PresetChooser(const PresetCorpus& corpus, const TrainOptions& options, OptionTable& table)
      : corpus_(corpus), options_(options), table_(table) {}

  // Returns the choices as a command line would give them.
  std::string choose_all() {
    if (options_.data.empty() && corpus_.is_word_list && !names_tokens()) choose_unless_saved("word_list", true);
    recipe_ = options_.word_list ? recipe_for_word_list(options_.preset, static_cast<double>(corpus_.pairs))
                                 : recipe_for(options_.preset, corpus_.characters);
    if (!options_.monolingual.empty()) recipe_ = with_synthetic_text(recipe_);
    if (options_.data.empty()) choose_text();
    choose("augment", true);
    choose_model();
    choose_batches();
    if (options_.word_list) choose_long_epochs();
    choose("end_epoch", options_.start_epoch - 1 + nearest_multiple(planned_epochs(), 1));
    choose_optimizer();
    if (options_.decays()) choose_decay();
    choose_loss();
    choose_validation();
    choose_finish(nearest_multiple(recipe_.members, 1), options_.preset == Preset::best);
    choose("keep_checkpoints", 1);
    return flags_;
  }

  // Adam's steps have about the size of its rate whatever the gradient, so a low rate is safe for any checkpoint.
  std::string choose_for_finetuning(const Checkpoint& start) {
    const Vocabularies& vocabularies = start.vocabularies();
    constexpr int kFewestToSample = 4096;
    if (options_.data.empty()) choose_lengths();
    const int target_words = vocabularies.target.size();
    // A model would forget its marks on a corpus without them.
    if (has_marks(vocabularies)) choose("augment", true);
    choose("max_batch_size", 32);
    choose_batch_order();
    choose("end_epoch", options_.start_epoch + 3);
    choose("optim", "adam");
    if (options_.optim == kernels::UpdateMethod::adam) {
      choose("learning_rate", two_digits(std::min(0.25 / options_.model.rnn_size, 0.002)));
      choose("warmup_steps", 20);
    }
    if (options_.optim == kernels::UpdateMethod::sgd) choose("learning_rate", 0.1);
    if (options_.decays()) choose_decay();
    choose("label_smoothing", 0.1);
    if (samples_softmax() && target_words >= kFewestToSample)
      choose("sampled_softmax", nearest_multiple(target_words / 8.0, 128));
    choose_validation();
    choose_finish(start.members(), start.options().value("tune_search", nlohmann::json()) == "mbr");
    choose("keep_checkpoints", 1);
    return flags_;
  }

 private:
  void choose(const char* name, const nlohmann::json& value) {
    const Option& option = table_.find(name);
    if (option.origin.source > Source::preset) return;
    table_.merge({{name, value}}, {Source::preset, "-preset " + to_text(table_.find("preset").value())});
    flags_ += fmt::format(" -{} {}", name, to_text(option.value()));
  }

  // A file from -save_config must repeat its run, also if it was saved before the option existed. Such a file shows
  // itself by the options that nobody would give together.
  void choose_unless_saved(const char* name, const nlohmann::json& value) {
    const auto is_configured = [&](const char* other) {
      return table_.find(other).origin.source == Source::config_file;
    };
    if (!std::ranges::all_of(std::array{"adam_beta2", "start_decay_score_delta", "pdbrnn_merge"}, is_configured))
      choose(name, value);
  }

  [[nodiscard]] bool any_changed(std::initializer_list<const char*> names) const {
    return std::ranges::any_of(names, [&](const char* name) { return table_.find(name).is_changed(); });
  }

  // On a small corpus, perplexity is at its best long before the translations are.
  void choose_validation() {
    constexpr std::int64_t kFewestToSpare = 200;
    constexpr std::int64_t kMostHeldOut = 500;
    const std::int64_t pairs = corpus_.pairs;
    if (!corpus_.has_validation_set && pairs >= kFewestToSpare)
      choose("hold_out", std::clamp(pairs / 50, std::min<std::int64_t>(pairs / 10, 100), kMostHeldOut));
    if (validates()) choose("validation_metric", options_.word_list ? "accuracy" : "chrf");
  }

  [[nodiscard]] bool validates() const { return corpus_.has_validation_set || options_.hold_out > 0; }

  // An entry of a word list has one right answer, for which the likeliest is the best guess.
  void choose_finish(int members, bool tries_mbr) {
    if (members > 1) choose_unless_saved("ensemble", members);
    if (validates() && !options_.word_list) choose_unless_saved("tune_search", tries_mbr ? "mbr" : "length");
  }

  // Whoever names the tokens has decided how the text is read.
  [[nodiscard]] bool names_tokens() const {
    return table_.find("subword_vocab_size").is_given() ||
           any_changed({"src_vocab", "tgt_vocab", "pre_word_vecs_enc", "pre_word_vecs_dec", "src_subword_model",
                        "tgt_subword_model"});
  }

  void choose_lengths() {
    choose("src_seq_length", kMaxSubwordTokens);
    choose("tgt_seq_length", kMaxSubwordTokens);
  }

  void choose_text() {
    choose_lengths();
    if (options_.word_list) return;
    // Vocabulary files and word vectors were made for the tokens as they are, so new pieces would not be found in them.
    if (any_changed({"src_vocab", "tgt_vocab", "pre_word_vecs_enc", "pre_word_vecs_dec"})) return;
    if (any_changed({"src_subword_model"}) && any_changed({"tgt_subword_model"})) return;

    // Every character takes a piece, and Chinese or Japanese must have room for longer ones too.
    const SubwordTraining& subwords = options_.subwords.training;
    choose("subword_vocab_size",
           nearest_multiple(std::max(recipe_.subwords, corpus_.alphabet + recipe_.subwords / 2), 500));
    if (subwords.vocab_size == 0) return;
    choose("subword_type", "bpe");
    choose("subword_joint", false);
    if (const double rate = std::round(100 * recipe_.subword_dropout) / 100; rate > 0)
      choose_unless_saved("subword_dropout", rate);
  }

  void choose_model() {
    const ModelOptions& model = options_.model;
    // These two encoders differ from the others only from their second layer on.
    const bool needs_depth = model.encoder_type == EncoderType::gnmt || model.encoder_type == EncoderType::pdbrnn;
    choose("layers", nearest_multiple(std::max<double>(recipe_.layers, needs_depth ? 2 : 1), 1));
    choose("rnn_size", nearest_multiple(recipe_.units, 64));
    // Pretrained vectors have a width of their own, for which the default leaves room.
    if (options_.pre_word_vecs_enc.empty()) choose("src_word_vec_size", model.rnn_size);
    if (options_.pre_word_vecs_dec.empty()) choose("tgt_word_vec_size", model.rnn_size);
    choose("encoder_type", "dbrnn");
    if (model.merges_by_option() && model.rnn_size % 2 == 0) choose("brnn_merge", "concat");
    if (model.encoder_layers() != model.decoder_layers()) choose("bridge", "dense");
    choose("input_feed", false);
    ModelOptions with_residual = model;
    with_residual.residual = true;
    if (with_residual.has_residual()) choose("residual", true);
    if (model.target_vector_size() == model.rnn_size && !model.fix_word_vecs_dec)
      choose("share_decoder_embeddings", true);
    choose("dropout", two_digits(recipe_.dropout));
    if (model.dropout > 0) choose("dropout_input", true);
    if (model.dropout > 0 && model.dropout_input) choose("dropout_type", "by_word");
    choose("param_init", two_digits(0.8 / std::sqrt(model.rnn_size)));
  }

  void choose_batches() {
    constexpr double kSmallestBatch = 16;
    constexpr double kLargestBatch = 512;
    const BatchOptions& batches = options_.batches;
    const double pairs = wanted_update_pairs() / batches.accum_count / batches.ranks;
    choose("max_batch_size", nearest_multiple(std::clamp(pairs, kSmallestBatch, kLargestBatch), 8));
    choose_batch_order();
  }

  // A short list would spend half of its time on validation and saving, and pick its best from too many epochs.
  void choose_long_epochs() {
    constexpr int kFewestEntries = 5000;
    if (corpus_.pairs >= kFewestEntries) return;
    choose("sample", kFewestEntries);
    if (options_.batches.sampling.pairs > 0) choose("sample_type", "partition");
  }

  void choose_batch_order() {
    constexpr int kMaxPaddedTokens = 16384;
    choose("uneven_batches", true);
    // On a GPU a batch costs as much as its longest sentence, so it needs similar lengths, and a cap for the long ones.
    if (options_.any_device().traits().launches_kernels) {
      choose("max_tokens", kMaxPaddedTokens);
    } else if (options_.batches.uneven_batches && options_.batches.curriculum == 0) {
      choose("sort", false);
    }
  }

  void choose_optimizer() {
    choose("optim", "adam");
    if (options_.optim != kernels::UpdateMethod::adam) return;

    // Adam's best rate falls with the width, and grows with the root of an update's size until it is unstable.
    const double scale = nearest_multiple(recipe_.units, 64) * std::sqrt(update_pairs() / wanted_update_pairs()) /
                         options_.model.rnn_size;
    choose("learning_rate", two_digits(recipe_.learning_rate * std::min(scale, 1.25)));
    choose("adam_beta1", 0.8);

    constexpr double kWarmupShare = 0.04;
    constexpr double kMaxWarmupSteps = 4000;
    double epoch_updates = 0;
    for (const double pairs : epoch_pairs_by_file()) epoch_updates += std::ceil(pairs / update_pairs());
    const double epochs = options_.end_epoch > 0 ? options_.end_epoch - options_.start_epoch + 1 : planned_epochs();
    const int rounded = nearest_multiple(std::min(kWarmupShare * epochs * epoch_updates, kMaxWarmupSteps), 10);
    // Rounding up to ten must not let the warm-up take over a run of a few updates.
    choose("warmup_steps", nearest_multiple(std::min<double>(rounded, epochs * epoch_updates / 4), 1));
    choose_weight_decay(epoch_updates, epochs);
  }

  // AdamW forgets a weight over 1 / (rate * decay) updates.
  void choose_weight_decay(double epoch_updates, double epochs) {
    // The pretrained vectors of rare words would fade, with no gradient to renew them.
    if (!options_.pre_word_vecs_enc.empty() && !options_.model.fix_word_vecs_enc) return;
    if (!options_.pre_word_vecs_dec.empty() && !options_.model.fix_word_vecs_dec) return;
    constexpr double kShortestMemory = 800;
    const double memory = std::max({2 * epoch_updates, epochs * epoch_updates / 7, kShortestMemory});
    choose("weight_decay", two_digits(1 / std::max(options_.initial_learning_rate() * memory, 1.0)));
  }

  void choose_decay() {
    const bool decays_by_epoch = any_changed(
        {"learning_rate_decay", "decay_method", "start_decay_at", "start_decay_score_delta", "min_learning_rate"});
    if (options_.end_epoch > 0 && !decays_by_epoch) choose("decay", "linear");
    if (options_.schedule.rule == DecayRule::linear) choose("decay_share", 0.5);
  }

  // On a GPU the exact softmax is one large GEMM, and a sample would add work on the host to each update. On the CPU a
  // sample is faster than the sparse gradient, but whoever asks for that wants the exact loss. A split model has no
  // other.
  [[nodiscard]] bool samples_softmax() const {
    return !options_.any_device().traits().launches_kernels && !options_.sparse_gradient && !options_.split_generator;
  }

  void choose_loss() {
    choose("label_smoothing", 0.1);
    choose("unigram_bias", true);
    if (samples_softmax() && !options_.word_list)
      choose("sampled_softmax", nearest_multiple(recipe_.subwords / 12, 128));
  }

  // Returns the pairs that an epoch takes of each file that has a weight, or else of the whole corpus.
  [[nodiscard]] std::vector<double> epoch_pairs_by_file() const {
    const std::vector<double>& weights = options_.batches.corpus_weights;
    std::vector<CorpusMix::File> files;
    // A file without pairs is refused by name when the corpus is read.
    for (std::size_t i = 0; i < weights.size(); ++i)
      files.push_back({.pairs = std::max(corpus_.file_pairs.at(i), 1), .weight = weights[i]});
    if (files.empty()) files.push_back({.pairs = static_cast<int>(corpus_.pairs)});
    std::vector<double> pairs = passes_in_epoch(files, options_.batches.sampling);
    for (std::size_t i = 0; i < files.size(); ++i) pairs[i] = std::max(std::round(pairs[i] * files[i].pairs), 1.0);
    return pairs;
  }
  [[nodiscard]] double epoch_pairs() const {
    const std::vector<double> pairs = epoch_pairs_by_file();
    return std::reduce(pairs.begin(), pairs.end());
  }
  // The recipe counts passes over the whole corpus.
  [[nodiscard]] double planned_epochs() const {
    return recipe_.epochs * (static_cast<double>(corpus_.pairs) / epoch_pairs());
  }
  [[nodiscard]] double wanted_update_pairs() const {
    return recipe_.update_characters * static_cast<double>(corpus_.pairs) / corpus_.characters;
  }
  [[nodiscard]] double update_pairs() const {
    const BatchOptions& batches = options_.batches;
    double pairs = batches.max_batch_size;
    if (batches.max_tokens > 0) {
      // The cap counts each source as long as the batch's longest, which in a random batch is about twice the mean.
      constexpr double kTokenCharacters = 4.5;
      const double mean_length = corpus_.characters / 2 / static_cast<double>(corpus_.pairs) / kTokenCharacters;
      pairs = std::clamp(batches.max_tokens / (batches.sort ? mean_length : 2 * mean_length), 1.0, pairs);
    }
    return pairs * batches.accum_count * batches.ranks;
  }

  const PresetCorpus& corpus_;
  const TrainOptions& options_;
  OptionTable& table_;
  Recipe recipe_;
  std::string flags_;
};

}  // namespace

std::vector<std::string> apply_preset(const PresetCorpus& corpus, const TrainOptions& options, OptionTable& table) {
  const std::string name = to_text(table.find("preset").value());
  const std::string flags = PresetChooser(corpus, options, table).choose_all();
  // A file from -save_config names its preset beside all of the choices, which is no mistake.
  if (flags.empty() && table.find("preset").origin.source == Source::command_line)
    table.warn(fmt::format("-preset {} has no effect, since all its options were given", name));
  return {fmt::format("-preset {} measured {} pairs of {} characters, for {}", name, with_commas(corpus.pairs),
                      with_commas(std::llround(corpus.characters)), options.any_device().traits().name),
          fmt::format("-preset {} chose{}", name, flags.empty() ? " nothing" : flags)};
}

std::vector<std::string> apply_finetuning_preset(const PresetCorpus& corpus, const Checkpoint& start,
                                                 const TrainOptions& options, OptionTable& table) {
  const std::string flags = PresetChooser(corpus, options, table).choose_for_finetuning(start);
  return {fmt::format("-preset finetune chose{}", flags.empty() ? " nothing" : flags)};
}

}  // namespace nmt
