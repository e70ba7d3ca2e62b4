#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nmt {

class OptionTable;

enum class LogLevel : std::uint8_t { debug, info, warning, error, none };

void declare(OptionTable& table, LogLevel& level);

// Figures by name.
using Figures = std::vector<std::pair<std::string_view, double>>;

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

  // A line whose figures a JSON log also has as fields.
  void event(std::string_view name, const Figures& figures, std::string_view text) {
    if (level_ <= LogLevel::info) write("INFO", text, name, figures);
  }

  // From now on, lines are appended there and not to the stream. A name that ends in .json gets JSON lines.
  void move_to_file(const std::string& path);
  // Runs `work`. The program shows an error that ends it, and a log in a file gets a line for it too.
  template <class Work>
  void noting_errors(const Work& work) try {
    work();
  } catch (const std::runtime_error& error) {
    if (file_ && level_ <= LogLevel::error) write("ERROR", error.what());
    throw;
  }

  [[nodiscard]] bool shows_status() const { return shows_status_; }
  // Replaces the status line. An empty one removes it.
  void set_status(std::string status) noexcept;

 private:
  void write(std::string_view level, std::string_view text, std::string_view event = {}, const Figures& figures = {});
  void erase_status() noexcept;
  void draw_status() noexcept;

  std::FILE* stream_;
  std::shared_ptr<std::FILE> file_;
  bool as_json_ = false;
  LogLevel level_;
  bool shows_status_;
  std::string status_;
};

// 0.5 as "[==========          ]".
[[nodiscard]] std::string progress_bar(double share);

// 58121320 as "58,121,320".
[[nodiscard]] std::string with_commas(std::int64_t number);

// 37.4e12 and "FLOP" as "37.4 TFLOP".
[[nodiscard]] std::string with_prefix(double amount, std::string_view unit);

}  // namespace nmt
