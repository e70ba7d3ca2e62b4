#pragma once

#include <span>
#include <string>
#include <vector>

#include "nmt/base/log.h"
#include "nmt/document/xliff_source.h"

namespace nmt {

// A file of XLIFF 1.1, 1.2 or 2, as the sources that still lack a target. All else comes through byte for byte.
class XliffFile {
 public:
  struct Text {
    std::string text;
    std::int64_t line;
  };

  // Throws, with the line, if the file is not XLIFF or asks for several target languages.
  explicit XliffFile(const std::string& path);
  XliffFile(const XliffFile&) = delete;
  XliffFile& operator=(const XliffFile&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  // The language is empty if the file does not name it.
  [[nodiscard]] const std::string& target_language() const { return target_language_; }
  // Whether the file may hold no target until it is told their language.
  [[nodiscard]] bool needs_language() const { return is_version_2_ && target_language_.empty() && !units_.empty(); }
  [[nodiscard]] std::vector<Text> texts() const;

  // Returns the file with its targets filled, given a translation of each text. A file that needs a language gets this
  // one.
  [[nodiscard]] std::string with(std::span<const XliffTranslation> translations, const std::string& language,
                                 Log& log) const;

 private:
  struct Part {
    XliffSource content;
    const XmlNode* segment = nullptr;  // The part fills this <mrk> of the target, or without one the whole target.
  };

  struct Unit {
    const XmlNode* element;  // This is a trans-unit or a segment.
    const XmlNode* source;
    const XmlNode* target;  // There may be none yet.
    std::vector<Part> parts;
  };

  // An element takes these from the nearest one around it that sets them.
  struct Inherited {
    bool is_translated = true;
    bool preserves_space = false;
  };

  struct Replacement : TextRange {
    std::string bytes;
  };

  [[nodiscard]] bool is(const XmlNode& node, std::string_view names) const { return node.is(prefix_, names); }
  void find_units(const XmlNode& element, Inherited inherited);
  void note_language(const XmlNode& element);
  void add_unit(const XmlNode& element, bool preserves_space);
  [[nodiscard]] bool has_content(const XmlNode& element) const;
  // Maps the ids of an element's segments to them.
  void find_segments(const XmlNode& element, std::map<std::string_view, const XmlNode*>& segments) const;
  void add_empty_segments(Unit& unit, bool preserves_space) const;
  // Returns whether any part could be filled.
  bool fill(const Unit& unit, std::span<const XliffTranslation>& translations, std::vector<Replacement>& changes) const;
  [[nodiscard]] std::string marked_target_tag(const Unit& unit, const std::string& confidence) const;

  std::string name_;
  std::string bytes_;
  XmlTree tree_;
  std::string prefix_;  // XLIFF's own elements have this before their names, which is nearly always empty.
  bool is_version_2_ = false;
  std::string target_language_;
  std::vector<Unit> units_;
  int kept_units_ = 0;
  std::vector<std::int64_t> nested_messages_;  // These are their lines.
};

}  // namespace nmt
