#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "nmt/model/network.h"
#include "nmt/search/beam_search.h"
#include "nmt/search/label_head.h"

namespace nmt {

// Translates and scores batches of any size, with one model or with the mean of several models' distributions. A
// batch that needs more room has the networks built afresh, which on a GPU also drops their graphs.
class Ensemble {
 public:
  // The models share a back end and their vocabularies.
  explicit Ensemble(std::vector<Model*> models, profiler::Profiler* profiler = nullptr)
      : models_(std::move(models)), backend_(models_.at(0)->backend()), profiler_(profiler) {}

  // Makes room for this much work at once, so that no batch within it has to.
  void reserve(const Capacity& needed, RowSize needed_row);

  // Returns each sentence's best hypotheses, whatever the batch's targets are. See beam_search for the constraints.
  // Options that need attention need a weight for each source token, which a pdbrnn model has not.
  [[nodiscard]] std::vector<std::vector<Hypothesis>> translate(const Batch& batch, const SearchOptions& options,
                                                               std::span<const Constraints> constraints = {});
  // Returns the log-probability of each target, with its EOS.
  [[nodiscard]] std::vector<double> score(const Batch& batch);

 private:
  [[nodiscard]] const Vocabularies& vocabularies() const { return models_[0]->vocabularies(); }
  [[nodiscard]] TopKWords next_words(const SearchStep& step, const SearchOptions& options);

  std::vector<Model*> models_;
  kernels::Backend& backend_;
  profiler::Profiler* profiler_;
  Capacity capacity_;
  RowSize row_;
  std::deque<Network> networks_;
  std::unique_ptr<TopKHead> head_;
  std::unique_ptr<LabelHead> label_head_;  // Only a model with target features has this head.
};

}  // namespace nmt
