#include "nmt/analysis/grid.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <span>
#include <utility>

#include "nmt/base/strings.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// A spreadsheet runs a cell that starts with one of four signs, unless an apostrophe comes first.
std::string csv_cell(std::string text) {
  double number = 0;
  const bool is_number =
      std::from_chars(text.data(), text.data() + text.size(), number).ptr == text.data() + text.size();
  const std::size_t first = text.find_first_not_of(' ');
  if (!is_number && first != std::string::npos && text.find_first_of("=+-@") == first) text.insert(0, "'");
  return text.find_first_of(",;\"") == std::string::npos ? text : csv_quoted(text);
}

// Returns how many bytes the first of these characters have that together fit the width.
std::size_t bytes_that_fit(const std::vector<std::string_view>& characters, std::size_t width) {
  std::size_t bytes = 0;
  for (const std::string_view character : characters) {
    if (text_width(character) > width) break;
    width -= text_width(character);
    bytes += character.size();
  }
  return bytes;
}

std::size_t column_width(const Grid& grid, std::size_t column) {
  std::size_t widest = 0;
  for (const std::vector<std::string>& row : grid) widest = std::max(widest, text_width(row.at(column)));
  return widest;
}

std::size_t columns_width(const Grid& grid, std::size_t first, std::size_t count) {
  constexpr std::size_t kGap = 2;
  std::size_t total = 0;
  for (std::size_t column = first; column < first + count; ++column)
    total += column_width(grid, column) + (column > 0 ? kGap : 0);
  return total;
}

}  // namespace

// fmt tells a text's width only by how much it pads it. No text is wider than it has bytes.
std::size_t text_width(std::string_view text) {
  const std::size_t padding = fmt::formatted_size("{:{}}", text, text.size()) - text.size();
  return text.size() - padding;
}

std::string elide(const std::string& text, std::size_t width) {
  if (text_width(text) <= width) return text;
  std::vector<std::string_view> characters;
  for_each_character(text, [&](std::string_view bytes, int /*code*/) { characters.push_back(bytes); });
  const std::string head = text.substr(0, bytes_that_fit(characters, (width - 3) / 2)) + "...";
  std::ranges::reverse(characters);
  return head + text.substr(text.size() - bytes_that_fit(characters, width - text_width(head)));
}

std::string wrap(std::string_view text, std::size_t width) {
  std::string lines;
  std::string line;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find(' ', at), text.size());
    const std::string word = elide(std::string(text.substr(at, end - at)), width);
    if (at > 0 && text_width(line) + 1 + text_width(word) > width) {
      lines += std::exchange(line, {}) + '\n';
    } else if (at > 0) {
      line += ' ';
    }
    line += word;
    at = end + 1;
  }
  return lines + line + '\n';
}

std::vector<Grid> split_grid(const Grid& grid, std::size_t width, std::size_t kept, std::size_t group) {
  if (grid.empty()) return {};
  const std::size_t kept_width = columns_width(grid, 0, kept);
  std::vector<Grid> blocks;
  std::size_t first = kept;
  do {
    std::size_t count = std::min(group, grid[0].size() - first);
    while (first + count < grid[0].size() && kept_width + columns_width(grid, first, count + group) <= width)
      count += group;
    Grid& block = blocks.emplace_back();
    for (const std::vector<std::string>& row : grid) {
      std::vector<std::string>& cells = block.emplace_back();
      std::copy_n(row.begin(), kept, std::back_inserter(cells));
      std::ranges::copy(std::span(row).subspan(first, count), std::back_inserter(cells));
    }
    first += count;
  } while (first < grid[0].size());
  return blocks;
}

std::string grid_text(const Grid& grid) {
  std::string text;
  std::vector<std::size_t> widths;
  for (const std::vector<std::string>& row : grid) {
    while (widths.size() < row.size()) widths.push_back(column_width(grid, widths.size()));
    std::string line = fmt::format("{:<{}}", row.at(0), widths[0]);
    for (std::size_t i = 1; i < row.size(); ++i) line += fmt::format("  {:>{}}", row[i], widths[i]);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string escape_markdown(const std::string& text) {
  const std::size_t indent = std::min(text.find_first_not_of(' '), text.size());
  std::string escaped;
  for (std::size_t i = 0; i < indent; ++i) escaped += "&nbsp;";
  for (const char letter : text.substr(indent)) {
    if (std::string_view("\\`*_[]<>|&~").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string grid_markdown(const Grid& grid) {
  std::string text;
  for (const std::vector<std::string>& row : grid) {
    for (const std::string& cell : row) text += "| " + escape_markdown(cell) + ' ';
    text += "|\n";
    if (&row != grid.data()) continue;
    for (std::size_t i = 0; i < row.size(); ++i) text += i == 0 ? "|---" : "|--:";
    text += "|\n";
  }
  return text;
}

std::string grid_csv(const Grid& grid) {
  std::string text;
  for (const std::vector<std::string>& row : grid) {
    for (std::size_t i = 0; i < row.size(); ++i) text += (i == 0 ? "" : ",") + csv_cell(row[i]);
    text += '\n';
  }
  return text;
}

}  // namespace nmt
