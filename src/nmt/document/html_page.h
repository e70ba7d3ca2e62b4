#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/document/html_parser.h"

namespace nmt {

// A page or a fragment of HTML, as the texts that its reader sees. All else comes through byte for byte.
class HtmlPage {
 public:
  // The text must be valid UTF-8.
  explicit HtmlPage(std::string html);

  // Each text is an attribute's value or a run between two blocks. Its references are decoded, its line ends are
  // spaces, and its markup is numbered as kMarkupStart says.
  [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }
  // Returns the page with each text replaced by its translation, which is escaped.
  [[nodiscard]] std::string with(std::span<const std::string> translations) const;

 private:
  void add_attribute(TextRange value);
  void add_run(std::span<const HtmlPiece> run);
  static void append_text(std::string_view escaped, std::string& text);
  void append_escaped(std::string_view text, bool is_attribute, std::string& page) const;
  // Appends a range of the page, with the translations of the attributes in it.
  void append_markup(TextRange range, std::span<const std::string> translations, std::string& page) const;

  std::string html_;
  ParsedHtml parsed_;
  std::vector<std::string> texts_;
  std::vector<TextRange> places_;  // [texts] Those of the attributes come first.
  std::size_t attribute_count_ = 0;
};

}  // namespace nmt
