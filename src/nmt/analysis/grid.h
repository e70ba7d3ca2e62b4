#pragma once

#include <string>
#include <vector>

// Tables of text, whose first row is the heading. A cell never becomes markup or a formula.
namespace nmt {

using Grid = std::vector<std::vector<std::string>>;

[[nodiscard]] std::string grid_text(const Grid& grid);
[[nodiscard]] std::string grid_markdown(const Grid& grid);
[[nodiscard]] std::string grid_csv(const Grid& grid);

[[nodiscard]] std::string escape_markdown(const std::string& text);

}  // namespace nmt
