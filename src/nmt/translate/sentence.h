#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "nmt/document/masked_text.h"
#include "nmt/document/plain_spelling.h"
#include "nmt/search/constraints.h"
#include "nmt/text/placeholders.h"
#include "nmt/translate/translation_types.h"

namespace nmt {

// A part of a sentence that reads as a word, and whose translation is given: a term, a number or another span.
struct Slot : TextRange {
  enum class Kind : std::uint8_t { term, number, span };
  // The model first tries a term or a number as it is written, since the words around it then agree with it.
  enum class Reading : std::uint8_t { as_written, stand_in, forced };

  Kind kind = Kind::span;
  Reading reading = Reading::stand_in;
  std::string text;           // The translation must hold this.
  bool follows_case = false;  // The source has more capitals than the term, so the target may have more too.

  TokenRange source;                // The model reads it in these tokens.
  std::vector<std::string> tokens;  // Unless it is read as written, these spell `text` in its constraint's place.
};

// One sentence on its way through the search.
struct Sentence {
  // LinePreparer fills these.
  std::string spacing;  // This white space, with any list markers, comes before the sentence in its line.
  std::size_t begin = 0;
  std::string text;      // A sentence without source ids is not searched, and its text is copied. Offsets count in it.
  std::string labelled;  // For a model with source features, this is the text with its labels.
  std::string tags;      // See SourceLine.
  bool is_unfinished = false;  // The sentence is a word or two, or a part of a long one and not its last.
  std::vector<Span> hidden;    // The model does not see these spans, and they go where its attention points.
  std::vector<Slot> slots;
  PlainSpelling spelling;
  std::string prefix;
  PlaceholderValues values;

  // SentenceEncoder fills these.
  TokenizedText source;
  std::vector<TakenSpan> spans;      // [hidden]
  std::vector<TokenRange> capitals;  // These source tokens were in capitals.
  std::vector<int> word_offsets;     // [words that the model reads] their bytes in the text, if there is an alignment
  Constraints constraints;
  std::vector<std::string> prefix_tokens;  // These spell the prefix, even where the vocabulary lacks its words.

  // The search fills these. Until the line is assembled, an alignment links bytes of the text.
  std::vector<TextHypothesis> hypotheses;  // The hypotheses lack the hidden spans.
  std::string loop;                        // The best hypothesis repeated this.

  void hide(TextRange span) { hidden.insert(std::ranges::upper_bound(hidden, span.begin, {}, &Span::begin), {span}); }
  [[nodiscard]] bool needs_attention() const {
    return !hidden.empty() || !spelling.capitals.empty() ||
           std::ranges::count(slots, Slot::Kind::number, &Slot::kind) > 0;
  }
  [[nodiscard]] int offset_of_word(std::size_t word) const {
    return word_offsets.empty() ? 0 : word_offsets[std::min(word, word_offsets.size() - 1)];
  }
};

}  // namespace nmt
