#include "nmt/log.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <ctime>

#include "nmt/options/option_table.h"
#include "nmt/storage/json.h"

namespace nmt {
namespace {

bool is_capable_terminal(std::FILE* stream) {
  const char* kind = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::string plain_log_line(std::string_view level, std::string_view text) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return fmt::format("[{:02}/{:02}/{:02} {:02}:{:02}:{:02} {}] {}\n", local.tm_mon + 1, local.tm_mday,
                     local.tm_year % 100, local.tm_hour, local.tm_min, local.tm_sec, level, text);
}

std::string json_log_line(std::string_view level, std::string_view text, std::string_view event,
                          const Figures& figures) {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  nlohmann::json line{{"time", now.count()}, {"level", level}, {"message", text}};
  if (!event.empty()) line["event"] = event;
  for (const auto& [name, value] : figures) {
    const bool whole = std::abs(value) < 0x1p53 && value == std::floor(value);
    line[std::string(name)] = whole ? nlohmann::json(std::llround(value)) : nlohmann::json(value);
  }
  return dump_json(line) + '\n';
}

}  // namespace

void declare(OptionTable& table, LogLevel& level) {
  table.add_choice("log_level", level, {"DEBUG", "INFO", "WARNING", "ERROR", "NONE"},
                   "The least important lines to log. An error that ends the program is always shown.");
}

Log::Log(std::FILE* stream, LogLevel level)
    : stream_(stream), level_(level), shows_status_(level <= LogLevel::info && is_capable_terminal(stream)) {}

void Log::move_to_file(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "ae");
  if (file == nullptr) throw system_error("write -log_file", path);
  file_.reset(stream_ = file, std::fclose);
  as_json_ = path.ends_with(".json") || path.ends_with(".jsonl");
  shows_status_ = false;
}

void Log::set_status(std::string status) noexcept {
  if (!shows_status_) return;
  erase_status();
  status_ = std::move(status);
  draw_status();
}

// A log that cannot be written is no reason to lose a run, so write errors are ignored.
void Log::write(std::string_view level, std::string_view text, std::string_view event, const Figures& figures) {
  const std::string line = as_json_ ? json_log_line(level, text, event, figures) : plain_log_line(level, text);
  erase_status();
  std::fwrite(line.data(), 1, line.size(), stream_);
  draw_status();
}

void Log::erase_status() noexcept {
  if (!status_.empty()) std::fputs("\r\x1b[K", stream_);
}

void Log::draw_status() noexcept {
  if (!status_.empty()) {
    // A line that wrapped could not be erased.
    winsize window{};
    const bool has_width = ioctl(fileno(stream_), TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    std::fwrite(status_.data(), 1, std::min<std::size_t>(status_.size(), has_width ? window.ws_col - 1 : 79), stream_);
  }
  std::fflush(stream_);
}

std::string progress_bar(double share) {
  constexpr int kWidth = 20;
  return fmt::format("[{:<{}}]", std::string(static_cast<std::size_t>(kWidth * share), '='), kWidth);
}

std::string with_commas(std::int64_t number) {
  std::string text = std::to_string(number);
  for (auto at = std::ssize(text) - 3; at > (number < 0 ? 1 : 0); at -= 3) text.insert(at, ",");
  return text;
}

std::string with_prefix(double amount, std::string_view unit) {
  std::string_view prefixes = " kMGTPE";
  for (; amount >= 999.5 && prefixes.size() > 1; amount /= 1000) prefixes.remove_prefix(1);
  return fmt::format("{:.3g} {}{}", amount, prefixes.substr(0, prefixes[0] == ' ' ? 0 : 1), unit);
}

}  // namespace nmt
