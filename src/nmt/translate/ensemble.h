#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "nmt/model/network.h"
#include "nmt/translate/beam_search.h"

namespace nmt {

// Translates and scores batches of any size, with one model or with the mean of several models' distributions. A
// batch that needs more room has the networks built afresh, which on a GPU also drops their graphs.
class Ensemble {
 public:
  // The models share a back end and their vocabularies.
  explicit Ensemble(std::vector<Model*> models, profiler::Profiler* profiler = nullptr)
      : models_(std::move(models)), backend_(models_.at(0)->backend()), profiler_(profiler) {}

  // Makes room for this much work at once, so that no batch within it has to.
  void reserve(const Capacity& needed, const SearchOptions& options);

  // Returns each sentence's best hypotheses. It ignores the batch's targets.
  [[nodiscard]] std::vector<std::vector<Hypothesis>> translate(const Batch& batch, const SearchOptions& options);
  // Returns the log-probability of each target, with its EOS.
  [[nodiscard]] std::vector<double> score(const Batch& batch);

 private:
  void reserve(const Capacity& needed, int needed_choices, bool uses_shortlist);
  [[nodiscard]] TopKWords next_words(const std::vector<Continuation>& hypotheses, const SearchOptions& options);

  std::vector<Model*> models_;
  kernels::Backend& backend_;
  profiler::Profiler* profiler_;
  Capacity capacity_;
  int choices_ = 0;
  bool uses_shortlist_ = false;
  std::deque<Network> networks_;
  std::unique_ptr<TopKHead> head_;
};

}  // namespace nmt
