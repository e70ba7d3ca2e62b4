#include "nmt/analysis/grid.h"

#include <algorithm>
#include <charconv>

#include "profiler/table.h"

namespace nmt {
namespace {

// A spreadsheet runs a cell that starts with one of four signs, unless an apostrophe comes first.
std::string csv_cell(std::string text) {
  double number = 0;
  const bool is_number =
      std::from_chars(text.data(), text.data() + text.size(), number).ptr == text.data() + text.size();
  const std::size_t first = text.find_first_not_of(' ');
  if (!is_number && first != std::string::npos && text.find_first_of("=+-@") == first) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::string grid_text(const Grid& grid) {
  std::string text;
  for (const std::string& line : profiler::align_columns(grid)) text += line + '\n';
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
