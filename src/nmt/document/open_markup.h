#pragma once

#include <string_view>

namespace nmt {

// Follows a file's lines through the code that it holds: scripts, styles, comments and Markdown's fenced blocks. Only
// one that starts a line counts, so that prose which mentions <script> swallows nothing.
class OpenMarkup {
 public:
  // Returns whether the next line is code, and so is to be copied.
  bool takes(std::string_view line);
  // Returns the mark that would close the code that is open, or nothing.
  [[nodiscard]] std::string_view awaited() const { return awaited_; }

 private:
  std::string_view awaited_;
};

}  // namespace nmt
