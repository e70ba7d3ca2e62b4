#include "nmt/base/log_sinks.h"

#include <fmt/chrono.h>
#include <array>
#include <chrono>
#include <cmath>
#include <ctime>
#include "nmt/base/errors.h"
#include "nmt/base/json.h"
#include "nmt/base/strings.h"

namespace nmt {
namespace {

std::string_view level_name(const LogRecord& record) {
  return std::array{"DEBUG", "INFO", "WARNING", "ERROR"}.at(static_cast<std::size_t>(record.level));
}

std::string plain_line(const LogRecord& record, const std::string& tag) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return fmt::format("{}[{:%m/%d/%y %H:%M:%S} {}] {}\n", tag.empty() ? "" : tag + ' ', local, level_name(record),
                     escape_controls(record.text));
}

std::string json_line(const LogRecord& record, const std::string& tag) {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  nlohmann::json line{{"time", now.count()}, {"level", level_name(record)}, {"message", record.text}};
  if (!tag.empty()) line["tag"] = tag;
  if (!record.event.empty()) line["event"] = record.event;
  for (const auto& [name, value] : record.figures) {
    const bool whole = std::abs(value) < 0x1p53 && value == std::floor(value);
    line[std::string(name)] = whole ? nlohmann::json(std::llround(value)) : nlohmann::json(value);
  }
  return dump_json(line) + '\n';
}

}  // namespace

StreamSink::StreamSink(const std::string& path, LogLevel level)
    : stream_(std::fopen(path.c_str(), "ae")),
      level_(level),
      as_json_(path.ends_with(".json") || path.ends_with(".jsonl")) {
  if (stream_ == nullptr) throw system_error("write -log_file", path);
  file_.reset(stream_, std::fclose);
}

void StreamSink::write(const LogRecord& record) {
  if (record.level < level_) return;
  const std::string line = as_json_ ? json_line(record, tag_) : plain_line(record, tag_);
  const bool written = std::fwrite(line.data(), 1, line.size(), stream_) == line.size() && std::fflush(stream_) == 0;
  if (!written && !failure_) failure_ = {errno, std::generic_category()};
}

}  // namespace nmt
