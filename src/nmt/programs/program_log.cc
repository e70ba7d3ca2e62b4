#include "nmt/programs/program_log.h"

#include <sys/ioctl.h>
#include <unistd.h>
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "nmt/base/errors.h"
#include "nmt/base/strings.h"

namespace nmt {
namespace {

// mpirun gives each process a terminal, even when its own output goes to a file.
bool is_capable_terminal(std::FILE* stream) {
  if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr) return false;
  const char* kind = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace

ProgramLog::ProgramLog(std::FILE* stream, const LogOptions& options)
    : stream_(stream),
      in_file_(!options.file.empty()),
      name_(in_file_           ? options.file
            : stream == stdout ? "standard output"
                               : "standard error"),
      sink_(in_file_ ? StreamSink(options.file, options.level) : StreamSink(stream, options.level)),
      shows_status_(!in_file_ && options.level <= LogLevel::info && is_capable_terminal(stream)) {
  sink_.set_tag(options.tag);
}

void ProgramLog::write(const LogRecord& record) {
  erase_status();
  const bool was_whole = !sink_.failure();
  sink_.write(record);
  if (was_whole && sink_.failure()) {
    StreamSink(stderr).write(
        {LogLevel::warning, fmt::format("cannot write the log to {}: {}", name_, sink_.failure().message())});
  }
  if (shows_status_) draw_status();
}

void ProgramLog::require_written() const {
  if (sink_.failure()) throw Error("cannot write the result to {}: {}", name_, sink_.failure().message());
}

void ProgramLog::set_status(std::string_view status) noexcept {
  if (!shows_status_) return;
  erase_status();
  status_ = escape_controls(status);
  draw_status();
}

void ProgramLog::erase_status() noexcept {
  if (!status_.empty()) std::fputs("\r\x1b[K", stream_);
}

void ProgramLog::draw_status() noexcept {
  if (!status_.empty()) {
    // A line that wrapped could not be erased.
    winsize window{};
    const bool has_width = ioctl(fileno(stream_), TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    std::fwrite(status_.data(), 1, std::min<std::size_t>(status_.size(), has_width ? window.ws_col - 1 : 79), stream_);
  }
  std::fflush(stream_);
}

std::string clock_time(double seconds) {
  const auto whole = std::llround(seconds);
  return whole >= 3600 ? fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60)
                       : fmt::format("{}:{:02}", whole / 60, whole % 60);
}

std::string progress_bar(double fraction) {
  constexpr int kWidth = 20;
  return fmt::format("[{:<{}}]", std::string(static_cast<std::size_t>(kWidth * fraction), '='), kWidth);
}

}  // namespace nmt
