#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernels/operations.h"
#include "nmt/config/recipe.h"
#include "nmt/data/batching.h"
#include "nmt/data/text_options.h"
#include "nmt/metrics/metrics.h"
#include "nmt/model/model_options.h"
#include "nmt/parallel/placement.h"
#include "nmt/profile/recorder.h"
#include "nmt/run/schedule.h"

namespace nmt {

class OptionTable;

enum class ValidationMetric : std::uint8_t { perplexity, loss, bleu, chrf, accuracy };
constexpr std::array<std::string_view, 5> kValidationMetricNames{"perplexity", "loss", "bleu", "chrf", "accuracy"};

// Whether the metric scores translations, in which case higher is better.
constexpr bool scores_translations(ValidationMetric metric) { return metric >= ValidationMetric::bleu; }

enum class SearchTuning : std::uint8_t { none, length, mbr };

enum class VocabularyUpdate : std::uint8_t { none, replace, merge, extend };

struct TrainOptions : TextOptions {
  Preset preset = Preset::none;
  std::string data;
  bool demo = false;
  std::string save_vocab;
  Texts monolingual;
  Texts monolingual_languages;
  bool augment = false;
  double subword_dropout = 0;
  BatchOptions batches;
  ModelOptions model;
  double param_init = 0.1;
  bool unigram_bias = false;
  std::string pre_word_vecs_enc;
  std::string pre_word_vecs_dec;

  kernels::UpdateMethod optim = kernels::UpdateMethod::sgd;
  std::optional<double> learning_rate;
  kernels::AdamOptions adam;
  double max_grad_norm = 5;
  double label_smoothing = 0;
  int sampled_softmax = 0;
  bool sparse_gradient = false;
  bool split_generator = false;
  ScheduleOptions schedule;
  double average_decay = 0;
  int ensemble = 1;

  std::vector<std::string> valid_names;
  int hold_out = 0;
  int valid_every = 0;
  ValidationMetric validation_metric = ValidationMetric::perplexity;
  BleuTokenizer bleu_tokenize = BleuTokenizer::automatic;
  int early_stopping = 0;
  SearchTuning tune_search = SearchTuning::none;

  int start_epoch = 1;
  int end_epoch = 13;
  int max_steps = 0;
  double time_limit = 0;  // The limit is in minutes.
  int seed = 3435;
  int report_every = 50;
  ProfilerOptions profiler;
  int profiler_steps = 0;
  bool dry_run = false;
  bool advise = false;

  std::string save_model;
  int save_every = 5000;
  double save_every_minutes = 0;
  int save_every_epochs = 1;
  int keep_checkpoints = 0;
  std::string train_from;
  VocabularyUpdate update_vocab = VocabularyUpdate::none;
  bool continues = false;
  bool resume = false;
  bool overwrite = false;

  DeviceOptions device;
  ParallelOptions parallel;

  [[nodiscard]] std::vector<std::string> input_files() const;
  // Returns the corpus that back-translation makes, which has a pair of files for each monolingual one.
  [[nodiscard]] CorpusFiles synthetic_files() const;
  // Returns the device of some rank, which shows the kind of device before each rank has been given its own.
  [[nodiscard]] DeviceOptions any_device() const {
    DeviceOptions any = device;
    for (const int gpuid : parallel.gpuids) any.gpuid = std::max(any.gpuid, gpuid);
    return any;
  }
  [[nodiscard]] bool splits() const { return split_generator && batches.ranks > 1; }
  [[nodiscard]] bool saves() const { return !dry_run && !advise && profiler_steps == 0; }
  [[nodiscard]] double initial_learning_rate() const {
    using kernels::UpdateMethod;
    return learning_rate.value_or(optim == UpdateMethod::adam ? 0.001 : optim == UpdateMethod::adagrad ? 0.1 : 1);
  }
  // Counts the updates up to the end of -end_epoch. -max_steps only interrupts a run, so it has no part in this.
  [[nodiscard]] std::int64_t planned_updates(const Batches& training) const {
    return std::int64_t{training.updates()} * (end_epoch - start_epoch + 1);
  }
  // Adagrad and Adadelta set their own pace, so their rate never decays.
  [[nodiscard]] bool decays() const {
    return optim == kernels::UpdateMethod::sgd || optim == kernels::UpdateMethod::adam;
  }
};

void declare(OptionTable& table, TrainOptions& options);

}  // namespace nmt
