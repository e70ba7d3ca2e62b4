#include "nmt/train/batch_shapes.h"

#include "nmt/model/generator.h"

namespace nmt {

bool BatchShapes::add(int batch, int rank) {
  const std::size_t known = layouts_.size() + token_ranges_.size();
  const auto [source, target] = batches_.lengths(batch);
  for (const bool is_target : {false, true}) {
    const SequenceLayout layout = backend_.lay_out(is_target ? target : source);
    layouts_.emplace(rank, is_target, layout.width(), layout.steps());
    token_ranges_.emplace(rank, is_target, kernels::divide_up(layout.tokens(), Generator::kRowMultiple));
  }
  return layouts_.size() + token_ranges_.size() > known;
}

}  // namespace nmt
