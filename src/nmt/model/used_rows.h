#pragma once

#include <cstdint>
#include <vector>

#include "kernels/matrix.h"

namespace nmt {

// The rows of a table that have a gradient, which is stored for those alone.
struct UsedRows {
  std::vector<std::int32_t> value_rows;     // gradient row -> value row
  std::vector<std::int32_t> gradient_rows;  // value row -> gradient row, or kNoIndex if it is unused
  bool preset = false;                      // The rows were chosen for the whole update, before its first batch.

  UsedRows() = default;
  explicit UsedRows(int table_rows) : gradient_rows(table_rows, kernels::kNoIndex) {}

  [[nodiscard]] int size() const { return static_cast<int>(value_rows.size()); }

  // Adds a row of the table, and returns its gradient row.
  std::int32_t add(std::int32_t row) {
    if (gradient_rows[row] == kernels::kNoIndex) {
      gradient_rows[row] = size();
      value_rows.push_back(row);
    }
    return gradient_rows[row];
  }

  void clear() {
    for (const std::int32_t row : value_rows) gradient_rows[row] = kernels::kNoIndex;
    value_rows.clear();
  }

  void set(const std::vector<std::int32_t>& rows) {
    clear();
    for (const std::int32_t row : rows) add(row);
    preset = true;
  }
};

}  // namespace nmt
