#include "nmt/io/line_reader.h"

#include <algorithm>

#include "nmt/base/errors.h"
#include "nmt/base/strings.h"

namespace nmt {

std::optional<std::string_view> LineReader::next() {
  while (!find_line_end()) read_more();
  std::string_view line = std::string_view(buffer_).substr(start_, end_ - start_);
  const bool has_end = end_ < buffer_.size();
  start_ = end_ = end_ + (has_end ? 1 : 0);

  if (!tolerates_) refuse_binary(line);
  was_too_long_ = line.size() > kMaxLineBytes;
  if (was_too_long_) {
    if (!tolerates_)
      throw Error("{}, line {}: longer than the limit of {} bytes", name_, line_number_ + 1, kMaxLineBytes);
    if (!has_end) skip_rest_of_line();
    ++line_number_;
    return "";
  }
  had_byte_order_mark_ = line.starts_with(kByteOrderMark);
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.empty() && !has_end) return std::nullopt;
  if (line.ends_with('\r')) line.remove_suffix(1);
  ++line_number_;
  return line;
}

bool LineReader::ready() {
  while (!find_line_end()) {
    if (!source_->readable()) return false;
    read_more();
  }
  return true;
}

// Moves `end_` to the end of the next line, if enough has been read to tell.
bool LineReader::find_line_end() {
  end_ = std::min(buffer_.find(separator_, end_), buffer_.size());
  if (end_ < buffer_.size() && !ends_lines_with_cr()) return true;
  if (!ended_ && end_ - start_ <= kMaxLineBytes) return false;
  if (line_number_ == 0 && separator_ == '\n' && (!tolerates_ || buffer_.find('\r') < end_)) {
    separator_ = '\r';
    end_ = std::min(buffer_.find(separator_), buffer_.size());
  }
  return true;
}

// An editor adds a last LF to a file of CR lines. A pipe cannot be asked whether more follows, since that would hold
// its first line back.
bool LineReader::ends_lines_with_cr() {
  if (line_number_ > 0 || separator_ != '\n' || !is_regular_ || tolerates_) return false;
  if (std::ranges::count(std::string_view(buffer_).substr(0, end_), '\r') < 2) return false;
  while (!ended_ && end_ + 1 == buffer_.size()) read_more();
  return end_ + 1 == buffer_.size() && std::ranges::count(trimmed(buffer_), '\r') > 0;
}

// Most binary formats have several zeros in their first bytes, and the others have some in most of their "lines".
void LineReader::refuse_binary(std::string_view line) {
  if (line.find('\0') == std::string_view::npos) return;
  ++lines_with_zeros_;
  // An export of fixed width pads its text with zeros. A line of nothing else is no such text.
  const std::size_t last = line.find_last_not_of(std::string_view("\0\r", 2));
  const std::string_view unpadded = last == std::string_view::npos ? line : line.substr(0, last);
  const bool from_the_start = line_number_ == 0 && std::ranges::count(unpadded, '\0') > 3;
  if (!from_the_start && (lines_with_zeros_ < 3 || 2 * lines_with_zeros_ <= line_number_ + 1)) return;
  throw BinaryFile("{}, line {}: a zero byte. This is a binary file, or UTF-16 without a byte-order mark", name_,
                   line_number_ + 1);
}

void LineReader::skip_rest_of_line() {
  for (bool has_end = false; !has_end && !ended_;) {
    read_more();
    const std::size_t end = buffer_.find(separator_);
    has_end = end != std::string::npos;
    start_ = end_ = has_end ? end + 1 : buffer_.size();
  }
}

void LineReader::read_more() {
  buffer_.erase(0, start_);
  end_ -= start_;
  start_ = 0;
  ended_ = !source_->read(buffer_);
}

}  // namespace nmt
