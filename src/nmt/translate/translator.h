#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "nmt/model/network.h"
#include "nmt/translate/beam_search.h"

namespace nmt {

// Batches of similar lengths. The longest come first, so that the first makes room for the rest.
[[nodiscard]] std::vector<Batch> search_batches(Batch sentences, int batch_size);

// Translates and scores batches of any size, with one model or with the mean of several models' distributions. Its
// networks grow when a batch needs more room.
class Translator {
 public:
  // The models share a back end and their vocabularies.
  explicit Translator(std::vector<Model*> models, profiler::Profiler* profiler = nullptr)
      : models_(std::move(models)), backend_(models_.at(0)->backend()), profiler_(profiler) {}

  // Each sentence's best hypotheses. It ignores the batch's targets.
  [[nodiscard]] std::vector<std::vector<Hypothesis>> translate(const Batch& batch, const SearchOptions& options);
  // The log-probability of each target, with its end of sentence.
  [[nodiscard]] std::vector<double> score(const Batch& batch);

 private:
  void make_room(const Capacity& capacity, int beam_size);
  [[nodiscard]] WordChoices next_words(const std::vector<Continuation>& hypotheses, bool with_attention);

  std::vector<Model*> models_;
  kernels::Backend& backend_;
  profiler::Profiler* profiler_;
  Capacity capacity_;
  int beam_size_ = 0;
  std::deque<Network> networks_;
  std::unique_ptr<WordRanker> ranker_;
};

}  // namespace nmt
