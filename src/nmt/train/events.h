#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>
#include "nmt/base/log.h"
#include "nmt/config/train_options.h"

namespace nmt {

struct EpochStart {
  int epoch = 0;
  int iterations = 0;
  TokenCounts tokens;
  TokenCounts tokens_done;  // A run that resumes within the epoch has trained on these already.
};

// A report covers the updates since the last report. An iteration is an update, counted within its epoch.
struct IterationReport {
  int epoch = 0;
  int iteration = 0;
  int iterations = 0;
  std::int64_t step = 0;
  kernels::UpdateMethod method = kernels::UpdateMethod::sgd;
  double learning_rate = 0;
  double source_tokens_per_second = 0;
  double perplexity = 0;
  int sampled_softmax = 0;
  bool sparse_gradient = false;

  [[nodiscard]] Figures figures() const {
    Figures all{{"epoch", epoch},
                {"step", step},
                {"learning_rate", learning_rate},
                {"source_tokens_per_second", source_tokens_per_second},
                {"loss", std::log(perplexity)},
                {"perplexity", perplexity}};
    if (sampled_softmax > 0) all.emplace_back("sampled_softmax", sampled_softmax);
    if (sparse_gradient) all.emplace_back("sparse_gradient", 1);
    return all;
  }
};

// How far a run has come. It is sent about once a second from the first update on, and only to observers that want it.
struct RunningProgress {
  int epoch = 0;
  int last_epoch = 0;  // A run without -end_epoch has 0.
  int iteration = 0;
  int iterations = 0;
  std::int64_t step = 0;
  double seconds = 0;                  // This start of the run has trained and validated for so long.
  std::optional<double> seconds_left;  // It is absent if no limit says when the run will end.
  // These two cover the updates since the last report. Several processes sum their losses only for a report.
  double source_tokens_per_second = 0;
  std::optional<double> perplexity;
};

struct Validation {
  int epoch = 0;
  std::int64_t step = 0;
  ValidationMetric metric = ValidationMetric::perplexity;
  double loss = 0;                          // The loss is the mean cross-entropy of a target token.
  std::optional<double> translation_score;  // BLEU, chrF or the accuracy stands here, if that is the metric.
  std::vector<Validation> sets;             // Each named set has its own scores.

  [[nodiscard]] double perplexity() const { return std::exp(loss); }
  // The value of the run's metric, and that value turned so that lower is better.
  [[nodiscard]] double score() const {
    return translation_score.value_or(metric == ValidationMetric::loss ? loss : perplexity());
  }
  [[nodiscard]] double cost() const { return translation_score ? -score() : score(); }

  [[nodiscard]] Figures figures() const {
    Figures all{{"loss", loss}, {"perplexity", perplexity()}};
    if (translation_score)
      all.emplace_back(kValidationMetricNames.at(static_cast<std::size_t>(metric)), *translation_score);
    return all;
  }
  // An event also says when it happened.
  [[nodiscard]] Figures dated(Figures some) const {
    some.insert(some.end(), {{"epoch", epoch}, {"step", step}});
    return some;
  }
};

struct TrainingResult {
  enum class Ending : std::uint8_t {
    planned,           // A dry run or a projection saves no model.
    nothing_to_train,  // A limit had been reached before it started.
    limit,             // The run reached -end_epoch, -max_steps, -early_stopping or -min_learning_rate.
    time_limit,
    stop_request,
  };

  Ending ending = Ending::planned;
  bool is_complete = false;  // The run has had all its training. -max_steps ends only one that has no -end_epoch.
  std::string reason;        // The reason says in words which limit was reached.
  int stop_code = 0;         // A stop request on any rank leaves its code here, even if a limit was reached too.
  std::int64_t step = 0;
  std::optional<double> best_score;  // The score is that of -validation_metric.
  std::string checkpoint;            // This file resumes the run.
  std::string best_checkpoint;       // Without validation the path is empty.
};

}  // namespace nmt
