#include "nmt/document/text_without_markup.h"

#include "nmt/unicode/characters.h"

namespace nmt {

TextWithoutMarkup::TextWithoutMarkup(std::string_view line, std::span<const Span> spans, std::string_view stand_in,
                                     std::string_view block_stand_in) {
  std::size_t from = 0;
  const auto copy_up_to = [&](std::size_t end) {
    for (; from < end; ++from) {
      text_ += line[from];
      origins_.push_back({from, from + 1});
    }
  };
  for (const Span& span : spans) {
    if (span.kind == SpanKind::unspellable || span.kind == SpanKind::number) continue;
    // As in the text that the model reads, only a single opening or closing tag leaves a word whole.
    const bool parts_words = (span.begin == from || span.kind == SpanKind::empty_tag) &&
                             is_word_character(first_character(line.substr(span.end)));
    copy_up_to(span.begin);
    if (!span.is_tag()) {
      text_ += stand_in;
    } else if (is_block_tag(span.of(line))) {
      text_ += block_stand_in;
    } else if (parts_words && is_word_character(last_character(text_))) {
      text_ += ' ';
    }
    origins_.resize(text_.size(), {span.begin, span.end});
    from = span.end;
  }
  copy_up_to(line.size());
}

}  // namespace nmt
