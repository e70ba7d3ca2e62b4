#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/document/protected_spans.h"

namespace nmt {

// A line as its reader sees it, with a way back to the line's own offsets. Tags that only format are gone, and block
// tags and other spans have stand-ins. Numbers, and what the model cannot spell, are prose like any other.
class TextWithoutMarkup {
 public:
  TextWithoutMarkup(std::string_view line, std::span<const Span> spans, std::string_view stand_in,
                    std::string_view block_stand_in);

  [[nodiscard]] const std::string& text() const { return text_; }
  // Returns the part of the line that a range of the text comes from. The range must not be empty.
  [[nodiscard]] TextRange in_line(TextRange range) const {
    return {origins_[range.begin].begin, origins_[range.end - 1].end};
  }

 private:
  std::string text_;
  std::vector<TextRange> origins_;  // [bytes of the text]
};

}  // namespace nmt
