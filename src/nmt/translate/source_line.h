#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "nmt/document/alphabet.h"
#include "nmt/translate/sentence_encoder.h"

namespace nmt {

// A request, cut up for the search.
struct SourceLine {
  std::string text;  // The text has no labels, and lacks the tags.
  std::string tags;  // The line began with these, such as <2de>, and the model reads them before each sentence.
  std::vector<Sentence> sentences;
  std::string spacing;                           // This white space comes after the last sentence.
  bool is_copied_if_unread = false;              // The line has a translation even if the model reads nothing of it.
  std::set<std::string, std::less<>> own_spans;  // The model must not write these again. Numbers are not among them.
  TextTranslation translation;                   // The hypotheses and the reference are added after the search.
};

// Throws, without naming a place, if the model cannot read that side's text. Side 0 is the source.
void check_input(std::string_view text, int side, const Vocabularies& vocabularies, const PreparedCall& call);

// Turns requests into sentences that are ready for the search.
class LinePreparer {
 public:
  // The vocabularies must outlive the preparer, and the preparer its lines.
  explicit LinePreparer(const Vocabularies& vocabularies) : vocabularies_(vocabularies), encoder_(vocabularies) {}

  [[nodiscard]] SourceLine prepare(const TextRequest& request, const PreparedCall& call);
  [[nodiscard]] SentenceEncoder& encoder() { return encoder_; }
  // Returns all the spans of a text, as a line without terms has them. The call must have protection.
  [[nodiscard]] std::vector<Span> spans_of(std::string_view text, const PreparedCall& call);

 private:
  struct Line;

  [[nodiscard]] const SourceAlphabet& alphabet();
  void add_sentence(TextRange range, bool is_part, bool is_unfinished, Line& line);
  [[nodiscard]] Sentence make_sentence(TextRange range, const Line& line);
  void add_prefix(const std::string& prefix, Line& line) const;

  const Vocabularies& vocabularies_;
  SentenceEncoder encoder_;
  std::optional<SourceAlphabet> alphabet_;  // The alphabet takes a pass over a vocabulary, so it is made when needed.
};

}  // namespace nmt
