#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>

namespace nmt {

enum class LogLevel : std::uint8_t { debug, info, warning, error, none };

// Lines in OpenNMT's form, `[03/14/18 09:26:53 INFO] text`. On a terminal, a status line can stay below them.
class Log {
 public:
  explicit Log(std::FILE* stream, LogLevel level = LogLevel::info);
  ~Log() { set_status(""); }
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  template <typename... Args>
  void info(fmt::format_string<Args...> format, Args&&... args) {
    if (level_ <= LogLevel::info) write("INFO", fmt::format(format, std::forward<Args>(args)...));
  }

  template <typename... Args>
  void warning(fmt::format_string<Args...> format, Args&&... args) {
    if (level_ <= LogLevel::warning) write("WARNING", fmt::format(format, std::forward<Args>(args)...));
  }

  [[nodiscard]] bool shows_status() const { return shows_status_; }
  // Replaces the status line. An empty one removes it.
  void set_status(std::string status) noexcept;

 private:
  void write(std::string_view level, std::string_view text);
  void erase_status() noexcept;
  void draw_status() noexcept;

  std::FILE* stream_;
  LogLevel level_;
  bool shows_status_;
  std::string status_;
};

// 58121320 as "58,121,320".
[[nodiscard]] std::string with_commas(std::int64_t number);

// 37.4e12 and "FLOP" as "37.4 TFLOP".
[[nodiscard]] std::string with_prefix(double amount, std::string_view unit);

}  // namespace nmt
