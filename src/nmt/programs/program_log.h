#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>
#include "nmt/base/log_sinks.h"
#include "nmt/options/log_options.h"

namespace nmt {

// A program's log, on a stream or in -log_file. On a terminal, a status line can stay below its lines. If lines are
// lost, standard error gets one warning.
class ProgramLog final : public LogSink {
 public:
  explicit ProgramLog(std::FILE* stream, const LogOptions& options = {});
  ~ProgramLog() override { set_status(""); }
  ProgramLog(const ProgramLog&) = delete;
  ProgramLog& operator=(const ProgramLog&) = delete;

  void write(const LogRecord& record) override;

  // Runs `work`. The program shows an error that ends it, and a log in a file gets a line for it too.
  template <class Work>
  auto noting_errors(const Work& work) try {
    return work();
  } catch (const std::runtime_error& error) {
    if (in_file_) write({LogLevel::error, error.what()});
    throw;
  }

  // Throws if a line has been lost. Call it where the log is the program's result.
  void require_written() const;

  [[nodiscard]] bool shows_status() const { return shows_status_; }
  // Replaces the status line. An empty one removes it.
  void set_status(std::string_view status) noexcept;

 private:
  void erase_status() noexcept;
  void draw_status() noexcept;

  std::FILE* stream_;
  bool in_file_;
  std::string name_;
  StreamSink sink_;
  bool shows_status_;
  std::string status_;
};

// Formats 75 seconds as "1:15".
[[nodiscard]] std::string clock_time(double seconds);
// Draws 0.5 as "[==========          ]".
[[nodiscard]] std::string progress_bar(double fraction);

}  // namespace nmt
