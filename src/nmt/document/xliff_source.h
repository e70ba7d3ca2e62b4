#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/document/xml_tree.h"

namespace nmt {

// The content of one source of an XLIFF file, as texts to translate. Its inline codes are numbered as kMarkupStart
// says.
class XliffSource {
 public:
  // `prefix` is that of XLIFF's own elements, with its colon. Unless space is preserved, each run of it is one space.
  XliffSource(const XmlNode& source, std::string_view prefix, bool preserves_space);

  // A source that is cut into segments has a text for each, and others for what lies between them.
  [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }
  // Returns the content of the target, given the file's bytes and a translation of each text. It returns nothing if
  // those have lost a code or crossed two elements. With `only_ascii`, other characters become references.
  [[nodiscard]] std::optional<std::string> target(std::string_view xml, std::span<const std::string> translations,
                                                  bool only_ascii) const;

 private:
  struct Code : TextRange {
    int opens = 0;  // This is 1 for the start tag of an element, and -1 for its end tag.
    std::size_t element = 0;
  };

  void add_content(const XmlNode& parent);
  void add_text(std::string_view text);
  void add_element(const XmlNode& element);
  void add_wrapper(const XmlNode& element, bool is_segment);

  std::string prefix_;
  bool preserves_space_;
  std::vector<std::string> texts_{1};
  std::vector<Code> codes_;
  std::vector<std::size_t> borders_;  // [texts - 1] These codes stand between the texts.
  std::map<std::string, std::size_t> pairs_;
};

}  // namespace nmt
