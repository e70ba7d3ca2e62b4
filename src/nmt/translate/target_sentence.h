#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "nmt/translate/output_form.h"
#include "nmt/translate/sentence.h"

namespace nmt {

// What the sentences of one line share when they are finished.
struct Finishing {
  const Vocabularies& vocabularies;
  const OutputForm& form;
  bool protects = false;  // Every sentence that was searched then has a word or a term.
  // In a line with spans, this finds those of a translation, and the other holds the line's own.
  std::function<std::vector<Span>(std::string_view)> find_spans;
  std::set<std::string, std::less<>> own_spans;
};

// Gives each hypothesis its final text: with the sentence's spans, its capitals and its placeholders' values.
void finish_sentence(Sentence& sentence, const Finishing& finishing, TextTranslation& translation);

}  // namespace nmt
