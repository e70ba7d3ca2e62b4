#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nmt/document/alphabet.h"
#include "nmt/document/masked_text.h"
#include "nmt/search/constraints.h"
#include "nmt/text/placeholders.h"
#include "nmt/translate/translation_types.h"

namespace nmt {

// One sentence on its way through the search.
struct Sentence {
  std::string spacing;   // This white space comes before it in its line.
  std::string verbatim;  // A sentence without source ids is not searched, and this stands for its translation.
  TokenizedText source;
  std::vector<TakenSpan> spans;
  std::vector<int> span_positions;  // [spans] how many source tokens come before it
  PlaceholderValues values;
  Constraints constraints;
  // These spell the constraints' words, even those that the vocabulary lacks.
  std::vector<std::string> prefix_tokens;
  std::vector<std::vector<std::string>> term_tokens;
  std::vector<TextHypothesis> hypotheses;  // The hypotheses lack the spans.
};

// A request, cut up for the search.
struct SourceLine {
  std::vector<Sentence> sentences;
  std::string spacing;  // This white space comes after the last sentence.
  bool has_spans = false;
  TextTranslation translation;  // The hypotheses and the reference are added after the search.
};

// Throws, without naming a place, if the model cannot read that side's text. Side 0 is the source.
void check_input(std::string_view text, int side, const Vocabularies& vocabularies, const PreparedCall& call);

// Turns requests into sentences with their constraints.
class LinePreparer {
 public:
  // The vocabularies must outlive the preparer.
  explicit LinePreparer(const Vocabularies& vocabularies) : vocabularies_(vocabularies) {}

  [[nodiscard]] SourceLine prepare(const TextRequest& request, const PreparedCall& call);
  [[nodiscard]] const SourceAlphabet& alphabet();

 private:
  void set_prefix(const std::string& prefix, Sentence& sentence, TextTranslation& translation) const;
  void add_terms(std::span<const TermMatch> matches, const std::string& prefix, Sentence& sentence,
                 TextTranslation& translation);
  void locate_spans(const std::string& masked, Sentence& sentence) const;

  const Vocabularies& vocabularies_;
  // Both take a pass over a vocabulary, so they are made when first needed.
  std::optional<SourceAlphabet> alphabet_;
  std::vector<TokenRole> roles_;
};

}  // namespace nmt
