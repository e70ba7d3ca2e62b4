#include "profiler/table.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace nmt::profiler {
namespace {

using Row = std::vector<std::string>;

std::string fixed(double value, int decimals) {
  std::array<char, 400> text{};  // Any double fits in this.
  return {text.begin(), std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, decimals).ptr};
}

std::string ratio(double part, double whole, const char* unit = "") {
  return part > 0 && whole > 0 ? fixed(part / whole, 1) + unit : "";
}

void add_rows(const Node& node, double total, int depth, const TableOptions& options, std::vector<Row>& rows) {
  const bool last_level = depth + 1 == options.depth;
  rows.push_back({std::string(2 * static_cast<std::size_t>(depth), ' ') + node.name,
                  fixed(node.seconds, options.decimals), ratio(100 * node.seconds, total, "%"),
                  fixed(last_level ? node.seconds : node.self_seconds(), options.decimals),
                  node.calls > 0 ? std::to_string(node.calls) : "", ratio(node.work.operations / 1e9, node.seconds),
                  ratio(100 * node.work.operations, node.seconds * options.peak, "%"),
                  ratio(node.work.bytes / 1e9, node.work.operations > 0 ? 0 : node.seconds),
                  node.thread_seconds > 0 ? fixed(node.thread_seconds, options.decimals) : ""});
  if (last_level) return;
  for (const Node& child : node.children) add_rows(child, total, depth + 1, options, rows);
}

// The width counts characters, which UTF-8 spreads over several bytes.
std::size_t width_of(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

}  // namespace

std::vector<std::string> format_table(const Node& root, const TableOptions& options) {
  std::vector<Row> rows{{"node", "seconds", "share", "self", "calls", "GFLOP/s", "of peak", "GB/s", "all threads"}};
  for (const Node& node : root.children) add_rows(node, node.seconds, 0, options, rows);
  for (auto column = std::ssize(rows[0]) - 1; column > 0; --column) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const Row& row) { return !row[column].empty(); })) continue;
    for (Row& row : rows) row.erase(row.begin() + column);
  }
  return align_columns(rows);
}

std::vector<std::string> align_columns(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    std::string& line = lines.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      line += i == 0 ? row[i] + padding : "  " + padding + row[i];
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

}  // namespace nmt::profiler
