#pragma once

#include <fmt/format.h>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nmt {

enum class LogLevel : std::uint8_t { debug, info, warning, error, none };

// Numbers by name, as a JSON log and the monitors show them.
using Figures = std::vector<std::pair<std::string_view, double>>;

struct LogRecord {
  LogLevel level = LogLevel::info;
  std::string_view text;
  std::string_view event;  // A line that reports figures has the name of their kind.
  Figures figures;
};

// Receives every line of a log, and decides which levels to keep.
class LogSink {
 public:
  virtual ~LogSink() = default;
  virtual void write(const LogRecord& record) = 0;
};

// Formats messages for a sink.
class Log {
 public:
  explicit Log(LogSink& sink) : sink_(sink) {}

  template <typename... Args>
  void info(fmt::format_string<Args...> format, Args&&... args) {
    sink_.write({LogLevel::info, fmt::format(format, std::forward<Args>(args)...)});
  }
  template <typename... Args>
  void warning(fmt::format_string<Args...> format, Args&&... args) {
    sink_.write({LogLevel::warning, fmt::format(format, std::forward<Args>(args)...)});
  }
  void warnings(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) warning("{}", text);
  }
  void event(std::string_view name, const Figures& figures, std::string_view text) {
    sink_.write({LogLevel::info, text, name, figures});
  }

 private:
  LogSink& sink_;
};

}  // namespace nmt
