#pragma once

#include <string>
#include <string_view>
#include <vector>

// Tables of text, whose first row is the heading. A cell never becomes markup or a formula.
namespace nmt {

constexpr std::size_t kPageWidth = 100;

using Grid = std::vector<std::vector<std::string>>;

[[nodiscard]] std::string grid_text(const Grid& grid);
// Cuts a grid into grids whose text is at most `width` wide. Each has the first `kept` columns, and whole groups of
// `group` others.
[[nodiscard]] std::vector<Grid> split_grid(const Grid& grid, std::size_t width, std::size_t kept, std::size_t group);
[[nodiscard]] std::string grid_markdown(const Grid& grid);
[[nodiscard]] std::string grid_csv(const Grid& grid);

// Counts a terminal's columns, of which a Chinese character takes two.
[[nodiscard]] std::size_t text_width(std::string_view text);
// Replaces the middle of a text that is wider with "...".
[[nodiscard]] std::string elide(const std::string& text, std::size_t width);
// Breaks a paragraph at its spaces into lines that are at most `width` wide.
[[nodiscard]] std::string wrap(std::string_view text, std::size_t width);

[[nodiscard]] std::string escape_markdown(const std::string& text);

}  // namespace nmt
