#include "nmt/text/line_reader.h"

#include <unistd.h>

#include <algorithm>

#include "nmt/base/errors.h"

namespace nmt {

std::optional<std::string_view> LineReader::next() {
  while (!find_line_end()) read_more();
  std::string_view line = std::string_view(buffer_).substr(start_, end_ - start_);
  const bool has_end = end_ < buffer_.size();
  start_ = end_ = end_ + (has_end ? 1 : 0);

  if (line.find('\0') != std::string_view::npos) {
    throw Error("{}, line {}: a zero byte. This is a binary file, or UTF-16 without a byte-order mark", name_,
                line_number_ + 1);
  }
  if (line.size() > kMaxLineBytes) {
    throw Error("{}, line {}: longer than the limit of {} bytes", name_, line_number_ + 1, kMaxLineBytes);
  }
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (line.empty() && !has_end) return std::nullopt;
  if (line.ends_with('\r')) line.remove_suffix(1);
  ++line_number_;
  return line;
}

std::int64_t LineReader::bytes_read() const { return std::max<std::int64_t>(0, lseek(descriptor_, 0, SEEK_CUR)); }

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
  if (end_ < buffer_.size()) return true;
  if (!ended_ && end_ - start_ <= kMaxLineBytes) return false;
  if (line_number_ == 0 && separator_ == '\n') {
    separator_ = '\r';
    end_ = std::min(buffer_.find(separator_), buffer_.size());
  }
  return true;
}

void LineReader::read_more() {
  buffer_.erase(0, start_);
  end_ -= start_;
  start_ = 0;
  ended_ = !source_->read(buffer_);
}

}  // namespace nmt
