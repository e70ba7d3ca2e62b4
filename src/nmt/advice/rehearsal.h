#pragma once

#include <memory>
#include <optional>

#include "nmt/train/learner.h"
#include "nmt/train/validator.h"

namespace nmt {

// A run that exists only to be measured. On a planner it counts memory and FLOPs, and on a real back end its updates
// can be timed. As one process, it does the work of all ranks. With `split`, its model is one rank's part.
class Rehearsal {
 public:
  Rehearsal(const TrainOptions& options, const TrainingData& data, std::unique_ptr<kernels::Backend> backend,
            Ranks* split = nullptr)
      : backend_(std::move(backend)),
        model_(*backend_, options.model, data.vocabularies, kernels::Purpose::training, split),
        learner_(options, data, model_, alone_, &profiler_) {
    if (data.valid) validator_.emplace(options, *data.valid, data.set_names.size(), learner_, nullptr);
    backend_->set_profiler(&profiler_);
  }
  ~Rehearsal() { backend_->set_profiler(nullptr); }
  Rehearsal(const Rehearsal&) = delete;
  Rehearsal& operator=(const Rehearsal&) = delete;

  [[nodiscard]] Model& model() { return model_; }
  [[nodiscard]] Learner& learner() { return learner_; }

 private:
  profiler::Profiler profiler_;
  std::unique_ptr<kernels::Backend> backend_;
  Model model_;
  Ranks alone_;
  Learner learner_;
  std::optional<Validator> validator_;
};

}  // namespace nmt
