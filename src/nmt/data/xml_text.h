#pragma once

#include <memory>
#include <string>

#include "nmt/io/byte_source.h"

struct UConverter;

namespace nmt {

// Gives an XML file's text in UTF-8, with the faults mended that translation tools are known to write: space before the
// declaration, references to control characters or to the halves of a surrogate pair, and HTML's common entities.
class XmlText {
 public:
  explicit XmlText(File file);

  // Returns the next piece, which ends before a tag if it can. It is empty only at the end.
  [[nodiscard]] std::string next();
  // Returns the count of blank lines that were left out at the start.
  [[nodiscard]] int skipped_lines() const { return skipped_lines_; }

 private:
  void read_more();
  void append_as_utf8(std::string_view bytes);

  std::string name_;
  std::unique_ptr<ByteSource> source_;
  std::shared_ptr<UConverter> converter_;  // UTF-8 needs none.
  std::string text_;
  int skipped_lines_ = 0;
  bool ended_ = false;
};

}  // namespace nmt
