#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "nmt/document/alphabet.h"
#include "nmt/document/masked_text.h"

namespace nmt {

// How a sentence in capitals, in title case or with typographic marks becomes the text that a model knows.
struct PlainSpelling {
  std::vector<Edit> edits;          // The edits are in order, and none lies in a span.
  std::vector<TextRange> capitals;  // These runs of words were in capitals, and their translations will be.
  bool is_in_capitals = false;      // The whole sentence was.
  bool is_in_title_case = false;
  std::size_t first_word = 0;  // The first word outside the spans begins at this byte.
  bool lost_first_capital = false;
  bool gained_first_capital = false;

  // Whether the sentence's capitals say nothing about its words.
  [[nodiscard]] bool has_no_case() const { return is_in_capitals || is_in_title_case; }
};

// The vocabulary decides each word's case, so names and German nouns keep their capitals.
[[nodiscard]] PlainSpelling find_plain_spelling(std::string_view sentence, std::span<const Span> spans,
                                                const SourceAlphabet& alphabet);

}  // namespace nmt
