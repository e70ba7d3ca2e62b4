#pragma once

#include <string>
#include <string_view>
#include <vector>

// Helpers that look only at ASCII, and leave every other byte as it is.
namespace nmt {

[[nodiscard]] inline bool is_ascii_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

[[nodiscard]] inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_ascii_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_ascii_space(text.back())) text.remove_suffix(1);
  return text;
}

[[nodiscard]] inline std::string lower_ascii(std::string_view text) {
  std::string lower(text);
  for (char& byte : lower) byte = byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
  return lower;
}

// Splits the text at every separator, and keeps the empty parts.
[[nodiscard]] inline std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1))
    parts.push_back(text.substr(0, end));
  parts.push_back(text);
  return parts;
}

// Whether a word is in a list that has a space before and after each entry, such as " a b c ".
[[nodiscard]] inline bool is_listed(std::string_view word, std::string_view list) {
  return list.find(' ' + lower_ascii(word) + ' ') != std::string_view::npos;
}

// Writes the control characters as \x1b and the like, so that the text can neither drive a terminal nor end a log's
// line. Those in `kept` stay. The controls of Latin-1 and Unicode's two line ends count too.
[[nodiscard]] std::string escape_controls(std::string_view text, std::string_view kept = "\t");

// Returns the text as a cell of a CSV file: in quotes, and with its own quotes doubled.
[[nodiscard]] inline std::string csv_quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char byte : text) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

}  // namespace nmt
