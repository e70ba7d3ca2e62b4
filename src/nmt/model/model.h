#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "kernels/workspace.h"
#include "nmt/model/model_options.h"
#include "nmt/model/model_parameters.h"
#include "nmt/model/shortlist.h"
#include "nmt/text/vocabularies.h"

namespace nmt {

// A model is what a checkpoint stores: the options, the vocabularies, and the weights in a back end's memory. A Network
// computes with it.
class Model {
 public:
  // The weights start undefined. For inference the back end may hold them in a form that cannot be trained.
  // With `split`, those ranks divide the target embedding and the generator by their words.
  Model(kernels::Backend& backend, const ModelOptions& options, Vocabularies vocabularies,
        kernels::Purpose purpose = kernels::Purpose::training, Ranks* split = nullptr);

  // Draws every weight from [-range, range), the same on every back end. The pad's embedding is zero. With a
  // range of 0, each layer starts as it does in Torch.
  void initialize(double range, std::uint64_t seed);

  // `tokens` is the most that one side of one update holds. Unless `sampled_words` is 0, the softmax is
  // sampled, with that many words besides the update's own.
  void allocate_gradients(int tokens, int sampled_words = 0);

  [[nodiscard]] kernels::Backend& backend() const { return memory_.backend(); }
  // Returns null if this process holds the whole model.
  [[nodiscard]] Ranks* split() const { return split_; }
  [[nodiscard]] const ModelOptions& options() const { return parameters_.options; }
  [[nodiscard]] const Vocabularies& vocabularies() const { return vocabularies_; }
  [[nodiscard]] ModelParameters& parameters() { return parameters_; }
  [[nodiscard]] const ModelParameters& parameters() const { return parameters_; }

  [[nodiscard]] const std::optional<Shortlist>& shortlist() const { return shortlist_; }
  void set_shortlist(std::optional<Shortlist> shortlist) { shortlist_ = std::move(shortlist); }

 private:
  Vocabularies vocabularies_;
  kernels::Workspace memory_;
  ModelParameters parameters_;
  Ranks* split_;
  std::optional<Shortlist> shortlist_;
};

// Calls visit(rows, first row) for consecutive slices of a few megabytes, to move a large matrix through the host.
template <class Visit>
void for_each_slice(kernels::Matrix matrix, const Visit& visit) {
  const int height = kernels::divide_up(1 << 20, matrix.cols);
  for (int first = 0; first < matrix.rows; first += height) {
    visit(matrix.row_range(first, std::min(height, matrix.rows - first)), first);
  }
}

}  // namespace nmt
