#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "nmt/base/errors.h"
#include "nmt/io/byte_source.h"

namespace nmt {

constexpr std::string_view kByteOrderMark = "\ufeff";

class BinaryFile : public Error {
 public:
  using Error::Error;
};

// Cuts a text file into lines, without their ends or byte-order marks. LF and CRLF end a line. A lone CR does so only
// in a file that has no LF before its last byte. It throws BinaryFile where zero bytes are the rule, and not a stray
// fault.
class LineReader {
 public:
  static constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20U;

  // "-" is standard input.
  explicit LineReader(const std::string& path) : LineReader(File::open(path)) {}
  explicit LineReader(File file)
      : name_(file.name()), is_regular_(file.is_regular()), source_(decode(std::move(file))) {}

  // From now on no line is an error, and a CR ends none in a file that has any LF. One past the limit comes back empty.
  void tolerate_bad_lines() { tolerates_ = true; }
  [[nodiscard]] bool was_too_long() const { return was_too_long_; }

  // The view is valid until the next call of `next` or `ready`.
  std::optional<std::string_view> next();

  // Whether `next` would return without waiting for a pipe or a terminal.
  bool ready();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }
  [[nodiscard]] bool had_byte_order_mark() const { return had_byte_order_mark_; }

 private:
  bool find_line_end();
  bool ends_lines_with_cr();
  void read_more();
  void skip_rest_of_line();
  void refuse_binary(std::string_view line);

  std::string name_;
  bool is_regular_;
  std::unique_ptr<ByteSource> source_;
  std::string buffer_;
  std::size_t start_ = 0;  // The next line starts here.
  std::size_t end_ = 0;    // The line's end has been looked for up to here.
  std::int64_t line_number_ = 0;
  std::int64_t lines_with_zeros_ = 0;
  bool had_byte_order_mark_ = false;  // The mark was at the start of the last line.
  char separator_ = '\n';
  bool ended_ = false;
  bool tolerates_ = false;
  bool was_too_long_ = false;
};

}  // namespace nmt
