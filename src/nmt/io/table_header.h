#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "nmt/unicode/normalisation.h"

namespace nmt {

using HeaderColumns = std::array<std::size_t, 2>;

// Returns the columns that a row heads with words such as "Source" and "Target", if it has both.
[[nodiscard]] std::optional<HeaderColumns> named_columns(Words row);

// Returns the columns of the source and the target if a row of two cells or more is a header, such as "Source text,
// Target text" or "English, French".
[[nodiscard]] std::optional<HeaderColumns> header_columns(Words row);

}  // namespace nmt
