#include "nmt/analysis/profile_reader.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "nmt/analysis/log_reader.h"
#include "nmt/base/json.h"
#include "nmt/base/strings.h"
#include "nmt/trace/chrome_format.h"

namespace nmt {
namespace {

// Our JSON log has an object on each line, and OpenNMT's is a list of [level, time, text].
std::optional<std::string> message_of(const nlohmann::json& entry) {
  const bool is_ours = entry.is_object() && entry.contains("level") && entry.contains("message");
  if (!is_ours && (!entry.is_array() || entry.size() != 3)) return std::nullopt;
  const nlohmann::json& message = is_ours ? entry["message"] : entry[2];
  if (!message.is_string()) return std::nullopt;
  const nlohmann::json time = is_ours ? entry.value("time", nlohmann::json()) : entry[1];
  std::string clock = time.is_string() ? printable(time.get<std::string>()) : "";
  if (time.is_number() && time >= 0 && time < 1e15) {
    const auto second = static_cast<std::int64_t>(time.get<double>());
    clock = fmt::format("{:02}:{:02}:{:02}", second / 3600 % 24, second / 60 % 60, second % 60);
  }
  return fmt::format("[{} INFO] {}", clock, message.get<std::string>());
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

// A run's name is its file's, without the endings that say how it is stored.
std::string run_name(std::filesystem::path path) {
  if (is_listed(path.extension().string(), " .gz .xz .bz2 .zst ")) path.replace_extension();
  return printable(path.stem().string());
}

Record read_ranks(const std::string& folder, std::optional<trace::StepRange> steps) {
  std::vector<std::string> paths;
  std::error_code failure;
  for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
    const std::string name = entry.path().filename().string();
    if (name.find(".json") != std::string::npos && !name.starts_with('.') && entry.is_regular_file(failure))
      paths.push_back(entry.path().string());
  }
  if (paths.empty()) throw Error("{} is a folder without the .json files of traces", folder);
  std::ranges::sort(paths);
  std::vector<Record> ranks;
  for (const std::string& path : paths) ranks.push_back(read_profile(path, steps));
  Record run = trace::join_ranks(std::move(ranks));
  run.name = printable((std::filesystem::absolute(folder) / "").lexically_normal().parent_path().filename().string());
  return run;
}

}  // namespace

// A JSON log is read as the plain one that has the same messages.
Record parse_profile(const std::string& text, const std::string& path) {
  if (trace::starts_a_trace(text)) return trace::profile_of(trace::read_events(text, nullptr, path), {}, path);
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
  if (text.find(R"("traceEvents":)") != std::string::npos)
    throw Error("{} has other text before its trace. Remove all that is outside the trace's braces", path);
  const std::optional<std::string> record = pasted_record(text);
  return record ? parse_record(*record, path) : parse_log(text, path);
}

Record read_profile(const std::string& path, std::optional<trace::StepRange> steps) {
  std::error_code unknown;
  if (std::filesystem::is_directory(path, unknown)) return read_ranks(path, steps);
  File file = File::open(path);
  const std::string name = file.name();
  const std::unique_ptr<ByteSource> source = decode(std::move(file));
  std::string text = read_profile_text(*source, name, trace::starts_a_trace);
  Record record;
  if (trace::starts_a_trace(text)) {
    record = trace::profile_of(trace::read_events(std::move(text), source.get(), name), steps, name);
  } else {
    if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    record = parse_profile(with_plain_spaces(text), name);
  }
  record.name = path == "-" ? printable(name) : run_name(path);
  return record;
}

}  // namespace nmt
