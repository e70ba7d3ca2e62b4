#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/document/xml_tree.h"

namespace nmt {

struct XliffTranslation {
  std::string text;
  double confidence = 1;
  bool is_copy = false;  // The translator gave up on the text.
};

// The content of one source of an XLIFF file, as texts to translate. Its inline codes are numbered as kMarkupStart
// says.
class XliffSource {
 public:
  // `prefix` is that of XLIFF's own elements, with its colon. Unless space is preserved, an indented line end is a
  // space.
  XliffSource(const XmlNode& source, std::string_view prefix, bool preserves_space);

  // A source that is cut into segments has a text for each, and others for what lies between them.
  [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }
  // Whether it is a message of ICU with a plural or a choice, whose syntax no translation would keep.
  [[nodiscard]] bool is_nested_message() const;
  // Returns the content of the target, given the file's bytes and a translation of each text. It returns nothing if
  // one is a mere copy, or they have lost a code or broken the order of two. With `only_ascii`, other characters become
  // references.
  [[nodiscard]] std::optional<std::string> target(std::string_view xml, std::span<const XliffTranslation> translations,
                                                  bool only_ascii) const;

 private:
  struct Code : TextRange {
    int opens = 0;  // This is 1 for the start tag of an element, and -1 for its end tag.
    std::size_t element = 0;
    bool keeps_order = false;
  };

  void add_content(const XmlNode& parent);
  void add_text(std::string text);
  [[nodiscard]] bool is(const XmlNode& node, std::string_view names) const { return node.is(prefix_, names); }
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
