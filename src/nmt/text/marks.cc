#include "nmt/text/marks.h"

#include <algorithm>

#include "nmt/text/placeholders.h"
#include "nmt/text/source_tags.h"

namespace nmt {

bool reads_plain_text(const Vocabularies& vocabularies) {
  return vocabularies.source_segmenter.subwords && vocabularies.target_segmenter.subwords &&
         !vocabularies.has_features();
}

void add_marks(Vocabularies& vocabularies) {
  if (!reads_plain_text(vocabularies) || vocabularies.rules < TextRules::v3) return;
  for (const std::string_view mark : kMarks) {
    vocabularies.source.add(mark);
    vocabularies.target.add(mark);
  }
}

bool has_marks(const Vocabularies& vocabularies) {
  return std::ranges::all_of(
      kMarks, [&](std::string_view mark) { return vocabularies.source.has(mark) && vocabularies.target.has(mark); });
}

bool has_own_placeholders(const Vocabularies& vocabularies) {
  return vocabularies.rules >= TextRules::v3 &&
         std::ranges::any_of(vocabularies.source.words(), [](const std::string& word) {
           return find_placeholder(word) && std::ranges::count(kMarks, word) == 0 && !is_source_tag(word);
         });
}

}  // namespace nmt
