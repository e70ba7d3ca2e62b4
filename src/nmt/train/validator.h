#pragma once

#include <string>

#include "nmt/errors.h"
#include "nmt/train/learner.h"
#include "nmt/translate/ensemble.h"

namespace nmt {

struct Validation {
  double perplexity = 0;
  double score = 0;  // by -validation_metric
  double cost = 0;   // the score, turned so that lower is better
  Figures figures;
};

// Measures the model, or its average if there is one, on the validation set. The ranks share out its batches.
class Validator {
 public:
  Validator(const TrainOptions& options, const Batches& batches, Learner& learner, profiler::Profiler* profiler,
            Log& log);

  // Runs a batch of each shape and drops the results, as Learner::warm_up does. Returns how many that took.
  int warm_up();
  // Logs the result, and throws if it is not finite.
  Validation run(int epoch, std::int64_t step);

 private:
  [[nodiscard]] double loss();
  [[nodiscard]] double bleu();

  const TrainOptions& options_;
  const Batches& batches_;
  Learner& learner_;
  profiler::Profiler* profiler_;
  Log& log_;
  Ensemble ensemble_;
};

// Two decimals as in OpenNMT, but a diverged run must not make a file name of 300 digits.
[[nodiscard]] std::string format_score(double score);
[[nodiscard]] Error diverged(std::string_view sign);

}  // namespace nmt
