#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/document/protected_spans.h"

namespace nmt {

// An element or a run of text, with its place among the file's bytes.
struct XmlNode : TextRange {
  std::string name;   // An element's name has its prefix, and a text has none.
  std::string text;   // References are decoded.
  TextRange content;  // An element's content lies between its tags. In <a/> it is empty, and at the end.
  std::map<std::string, std::string, std::less<>> attributes;
  std::vector<XmlNode> children;
  std::int64_t line = 0;

  [[nodiscard]] std::string_view attribute(std::string_view key) const;
  // Whether it is an element with this prefix and one of these names, each of which stands between spaces.
  [[nodiscard]] bool is(std::string_view prefix, std::string_view names) const;
  // Returns the first child of that name, or null.
  [[nodiscard]] const XmlNode* child(std::string_view child_name) const;
};

struct XmlTree {
  XmlNode root;
  std::string encoding;  // This is the declared one, in lower case, and may be empty.
};

// Throws, with `path` and the line, if the bytes are not well-formed, are nested deeply, or have a DTD of their own. A
// declaration of UTF-16 is taken for UTF-8, into which the reader has turned such a file.
[[nodiscard]] XmlTree parse_xml(std::string_view bytes, const std::string& path);

}  // namespace nmt
