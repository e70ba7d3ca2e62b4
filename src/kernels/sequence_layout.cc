#include "kernels/sequence_layout.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace nmt::kernels {

SequenceLayout::SequenceLayout(const std::vector<int>& lengths) : lengths_(lengths), slots_(lengths.size()) {
  if (lengths.empty() || std::ranges::min(lengths) < 1) {
    throw std::invalid_argument("a sequence layout needs at least one sentence, and no empty one");
  }
  std::iota(slots_.begin(), slots_.end(), 0);
}

SequenceLayout SequenceLayout::packed(const std::vector<int>& lengths) {
  SequenceLayout layout(lengths);
  std::vector<int> longest_first = layout.slots_;
  std::ranges::stable_sort(longest_first, std::greater{}, [&](int sentence) { return lengths[sentence]; });
  for (int slot = 0; slot < layout.sentences(); ++slot) layout.slots_[longest_first[slot]] = slot;

  int live = layout.sentences();
  for (int step = 0; step < lengths[longest_first[0]]; ++step) {
    while (lengths[longest_first[live - 1]] <= step) --live;
    layout.first_rows_.push_back(layout.rows() + live);
  }
  return layout;
}

SequenceLayout SequenceLayout::padded(const std::vector<int>& lengths, int width, int steps) {
  SequenceLayout layout(lengths);
  if (width < layout.sentences() || steps < std::ranges::max(lengths)) {
    throw std::invalid_argument("a padded sequence layout is smaller than its batch");
  }
  for (int step = 0; step < steps; ++step) layout.first_rows_.push_back(layout.rows() + width);
  return layout;
}

}  // namespace nmt::kernels
