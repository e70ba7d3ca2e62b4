#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <system_error>

#include "nmt/base/log.h"

namespace nmt {

class NullSink final : public LogSink {
 public:
  void write(const LogRecord& /*record*/) override {}
};

// Writes the lines from a level upwards in OpenNMT's form, `[03/14/18 09:26:53 INFO] text`. A log that cannot be
// written is no reason to lose a run, so it only remembers the first failure.
class StreamSink final : public LogSink {
 public:
  explicit StreamSink(std::FILE* stream, LogLevel level = LogLevel::info) : stream_(stream), level_(level) {}
  // Appends to the file. A name that ends in .json or .jsonl gets JSON lines.
  StreamSink(const std::string& path, LogLevel level);

  // Each line then starts with this and a space. A JSON line has it as `tag`.
  void set_tag(std::string tag) { tag_ = std::move(tag); }

  void write(const LogRecord& record) override;
  // Returns the system's reason if a line has been lost.
  [[nodiscard]] std::error_code failure() const { return failure_; }

 private:
  std::shared_ptr<std::FILE> file_;
  std::FILE* stream_;
  LogLevel level_;
  std::string tag_;
  bool as_json_ = false;
  std::error_code failure_;
};

}  // namespace nmt
