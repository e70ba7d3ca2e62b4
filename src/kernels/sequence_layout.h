#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace nmt::kernels {

// Says where the tokens of a batch lie among the rows of a matrix. Rows are in time order, and a sentence keeps the
// same slot within every step, so a step's rows continue the first rows of the step before.
class SequenceLayout {
 public:
  SequenceLayout() = default;

  // A packed layout has no padding: the longest sentence takes the first slot, and steps shrink as sentences end.
  static SequenceLayout packed(const std::vector<int>& lengths);

  // A padded layout is a `width` by `steps` rectangle, for back ends that want few distinct shapes. Spare rows belong
  // to no token.
  static SequenceLayout padded(const std::vector<int>& lengths, int width, int steps);

  [[nodiscard]] int sentences() const { return static_cast<int>(lengths_.size()); }
  [[nodiscard]] int tokens() const { return std::accumulate(lengths_.begin(), lengths_.end(), 0); }
  [[nodiscard]] int length(int sentence) const { return lengths_[sentence]; }
  [[nodiscard]] int longest() const {
    return lengths_.empty() ? 0 : *std::max_element(lengths_.begin(), lengths_.end());
  }
  [[nodiscard]] int slot(int sentence) const { return slots_[sentence]; }
  [[nodiscard]] int steps() const { return static_cast<int>(first_rows_.size()) - 1; }
  [[nodiscard]] int width() const { return steps() > 0 ? rows_at(0) : 0; }
  [[nodiscard]] int rows() const { return first_rows_.back(); }
  [[nodiscard]] int first_row(int step) const { return first_rows_[step]; }
  [[nodiscard]] int rows_at(int step) const { return first_rows_[step + 1] - first_rows_[step]; }
  [[nodiscard]] int row(int sentence, int step) const { return first_rows_[step] + slots_[sentence]; }

 private:
  explicit SequenceLayout(const std::vector<int>& lengths);

  std::vector<int> lengths_;
  std::vector<int> slots_;
  std::vector<int> first_rows_{0};  // Each step has an entry, and the total follows them.
};

}  // namespace nmt::kernels
