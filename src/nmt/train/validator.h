#pragma once

#include "nmt/train/events.h"
#include "nmt/train/learner.h"
#include "nmt/translate/text_translator.h"

namespace nmt {

// Measures the model, or its EMA if there is one, on the validation set. The ranks divide its batches.
class Validator {
 public:
  // The batches' files are scored one by one too, if there are so many `sets`.
  Validator(const TrainOptions& options, const Batches& batches, std::size_t sets, Learner& learner,
            profiler::Profiler* profiler);

  // Runs a batch of each shape and drops the results, as Learner::warm_up does. Returns how many that took.
  int warm_up();
  // BLEU and chrF are left out if the perplexity is not finite.
  [[nodiscard]] Validation run(int epoch, std::int64_t step, Log& log);

 private:
  // Whether this rank works on a batch that is taken alone, as all ranks of a split model do.
  [[nodiscard]] bool takes_part(int batch) const;
  // Both fill in the whole result and each of its sets.
  void measure_loss(Validation& result);
  void score_translations(Validation& result, Log& log);

  const TrainOptions& options_;
  const Batches& batches_;
  std::size_t sets_;
  Learner& learner_;
  profiler::Profiler* profiler_;
  TextTranslator translator_;
  bool has_warned_ = false;
};

}  // namespace nmt
