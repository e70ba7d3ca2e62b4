#include "nmt/analysis/profile_reader.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "nmt/analysis/log_reader.h"
#include "nmt/base/json.h"

namespace nmt {
namespace {

// Our JSON log has an object on each line, and OpenNMT's is a list of [level, time, text].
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

std::string messages_in_list(const std::string& text, const std::string& path) {
  if (!nlohmann::json::accept(text)) return messages_by_line(text, path);
  std::string plain = "\n";  // The list's bracket has the first line.
  for (const nlohmann::json& entry : parse_json(text, path)) plain += message_of(entry).value_or("") + '\n';
  return plain;
}

// Web pages indent and space their text with no-break spaces.
std::string with_plain_spaces(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  std::string plain;
  for (std::size_t at = 0; (at = text.find(kNoBreakSpace)) != std::string_view::npos;
       text.remove_prefix(at + kNoBreakSpace.size()))
    plain.append(text.substr(0, at)) += ' ';
  return plain.append(text);
}

// Returns a record that was pasted into other text, such as a Markdown fence, with its lines' numbers as they were.
std::optional<std::string> pasted_record(std::string_view text) {
  const std::size_t start = text.find("\n{");
  const std::size_t end = text.rfind('}');
  if (text.find("\"epochs\"", start) >= end) return std::nullopt;
  return std::string(std::ranges::count(text.substr(0, start), '\n'), '\n').append(text.substr(start, end + 1 - start));
}

}  // namespace

// A JSON log is read as the plain one that has the same messages.
Record parse_profile(const std::string& text, const std::string& path) {
  const auto from_first_sign = [](std::string_view rest) {
    return rest.substr(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
  };
  const std::string_view start = from_first_sign(text);
  if (start.starts_with('{')) {
    const bool is_log = message_on_line(std::string(start.substr(0, start.find('\n')))).has_value();
    return is_log ? parse_log(messages_by_line(text, path), path) : parse_record(text, path);
  }
  const std::string_view inside = start.starts_with('[') ? from_first_sign(start.substr(1)) : "";
  if (inside.starts_with('[') || inside.starts_with('{')) return parse_log(messages_in_list(text, path), path);
  const std::optional<std::string> record = pasted_record(text);
  return record ? parse_record(*record, path) : parse_log(text, path);
}

Record read_profile(const std::string& path) {
  File file = File::open(path);
  const std::string name = file.name();
  std::string text = read_profile_text(std::move(file));
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');

  Record record = parse_profile(with_plain_spaces(text), name);
  record.name = printable(path == "-" ? name : std::filesystem::path(path).stem().string());
  return record;
}

}  // namespace nmt
