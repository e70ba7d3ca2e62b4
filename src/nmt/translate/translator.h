#pragma once

#include <optional>
#include <vector>

#include "nmt/model/network.h"
#include "nmt/translate/beam_search.h"

namespace nmt {

// Translates and scores batches of any size. Its network grows when a batch needs more room.
class Translator {
 public:
  explicit Translator(Model& model, profiler::Profiler* profiler = nullptr) : model_(model), profiler_(profiler) {}

  // Ignores the batch's targets.
  [[nodiscard]] std::vector<Hypothesis> translate(const Batch& batch, const SearchOptions& options);

  // The log-probability of each target, with its end of sentence.
  [[nodiscard]] std::vector<double> score(const Batch& batch);

 private:
  Network& network_for(const Capacity& capacity);

  Model& model_;
  profiler::Profiler* profiler_;
  Capacity capacity_;
  std::optional<Network> network_;
};

}  // namespace nmt
