#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "nmt/text/byte_source.h"

namespace nmt {

// Cuts a text file into lines, without their ends or byte-order marks. LF and CRLF end a line. A lone CR does so
// only in a file that has no LF.
class LineReader {
 public:
  static constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20U;

  // "-" is standard input.
  explicit LineReader(const std::string& path) : LineReader(File::open(path)) {}
  explicit LineReader(File file)
      : name_(file.name()), descriptor_(file.descriptor()), source_(decode(std::move(file))) {}

  // The view is valid until the next call of `next` or `ready`.
  std::optional<std::string_view> next();

  // Whether `next` would return without waiting for a pipe or a terminal.
  bool ready();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }
  // Counts the bytes of the file as it is stored, with what is buffered. It returns 0 in a pipe.
  [[nodiscard]] std::int64_t bytes_read() const;

 private:
  bool find_line_end();
  void read_more();

  std::string name_;
  int descriptor_;  // `source_` owns it.
  std::unique_ptr<ByteSource> source_;
  std::string buffer_;
  std::size_t start_ = 0;  // The next line starts here.
  std::size_t end_ = 0;    // Its end has been looked for up to here.
  std::int64_t line_number_ = 0;
  char separator_ = '\n';
  bool ended_ = false;
};

}  // namespace nmt
