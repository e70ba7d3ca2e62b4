#include "nmt/analysis/json_log.h"

#include <algorithm>
#include <sstream>

#include "nmt/base/json.h"

namespace nmt {
namespace {

std::optional<std::string> message_of(const nlohmann::json& entry) {
  const bool is_ours = entry.is_object() && entry.contains("level") && entry.contains("message");
  if (!is_ours && (!entry.is_array() || entry.size() != 3)) return std::nullopt;
  const nlohmann::json& message = is_ours ? entry["message"] : entry[2];
  return message.is_string() ? std::optional("[INFO] " + message.get<std::string>()) : std::nullopt;
}

// OpenNMT ends each entry with a comma, and does not escape tabs.
std::optional<std::string> message_on_line(std::string line) {
  line.erase(line.find_last_not_of(", \t\r") + 1);
  std::ranges::replace(line, '\t', ' ');
  return message_of(nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false));
}

// Reading by line takes the log of a run that was killed, whose list never ends, and keeps the lines' numbers.
std::string messages_by_line(const std::string& text, const std::string& path) {
  std::istringstream lines(text);
  std::string plain;
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::optional<std::string> message = message_on_line(line);
    if (!message && line.find("profile: ") != std::string::npos)
      throw Error("{}, line {}: its JSON is damaged", path, number);
    plain += message.value_or("") + '\n';
  }
  return plain;
}

}  // namespace

std::optional<std::string> json_log_as_text(const std::string& text, const std::string& path) {
  constexpr const char* kSpaces = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpaces);
  if (first == std::string::npos) return std::nullopt;
  if (text[first] == '{') {
    const bool is_log = message_on_line(text.substr(first, text.find('\n', first) - first)).has_value();
    return is_log ? std::optional(messages_by_line(text, path)) : std::nullopt;
  }
  const std::size_t second = text.find_first_not_of(kSpaces, first + 1);
  if (text[first] != '[' || second == std::string::npos || (text[second] != '[' && text[second] != '{'))
    return std::nullopt;
  if (!nlohmann::json::accept(text)) return messages_by_line(text, path);
  std::string plain = "\n";  // The list's bracket has the first line.
  for (const nlohmann::json& entry : parse_json(text, path)) plain += message_of(entry).value_or("") + '\n';
  return plain;
}

}  // namespace nmt
