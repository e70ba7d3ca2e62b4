#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/document/protected_spans.h"

namespace nmt {

// A run of a page's bytes that means something to translation.
struct HtmlPiece : TextRange {
  enum class Kind : std::uint8_t {
    text,
    opening_tag,  // Tags of these three kinds lie within a sentence.
    closing_tag,
    empty_tag,
    block,   // No sentence runs across this tag, or this element or text that is left alone.
    copied,  // This element is left alone, and reads as a word of its sentence.
  };

  Kind kind = Kind::text;
  std::size_t pair = 0;  // The two tags of an element share this number.
};

struct ParsedHtml {
  std::vector<HtmlPiece> pieces;      // The pieces are in order, and cover the page.
  std::vector<TextRange> attributes;  // These values are text for readers. They are in order, and have their quotes.
  bool declares_other_encoding = false;
};

// Parses a page or a fragment by the rules of HTML5, under which no text is malformed. Throws if it is nested too
// deeply.
[[nodiscard]] ParsedHtml parse_html(std::string_view html);

// Replaces the character references of a text that has no tags.
[[nodiscard]] std::string decode_references(std::string_view text);

}  // namespace nmt
