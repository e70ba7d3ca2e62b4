#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "nmt/base/errors.h"
#include "nmt/base/log.h"

namespace nmt {

// Counts a file's lines that have one kind of fault, and remembers the first. A few are worth a warning. Many mean that
// the file is not what it was taken for.
class LineFaults {
 public:
  void add(std::int64_t line, std::string_view what, std::int64_t lines = 1) {
    if (std::exchange(count_, count_ + lines) == 0) first_ = fmt::format("line {}: {}", line, what);
  }

  [[nodiscard]] std::int64_t count() const { return count_; }

  void warn(std::string_view file, std::int64_t lines, std::string_view consequence, Log& log,
            std::string_view counted = "lines") const {
    if (count_ > 0) log.warning("{}. {}", describe(file, lines, counted), consequence);
  }
  // Throws if they are over 1% of the lines.
  void refuse_if_common(std::string_view file, std::int64_t lines, std::string_view advice,
                        std::string_view counted = "lines") const {
    if (count_ * 100 > lines) throw Error("{}. {}", describe(file, lines, counted), advice);
  }

 private:
  [[nodiscard]] std::string describe(std::string_view file, std::int64_t lines, std::string_view counted) const {
    return fmt::format("{}, {} ({} of {} {})", file, first_, count_, lines, counted);
  }

  std::int64_t count_ = 0;
  std::string first_;
};

}  // namespace nmt
