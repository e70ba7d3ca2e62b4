#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "nmt/text/vocabularies.h"

namespace nmt {

// Marks are the placeholders that -augment teaches a model to copy. In translation they stand in for spans and terms.
constexpr std::array<std::string_view, 6> kMarks{"｟_1｠", "｟_2｠", "｟_3｠", "｟_4｠", "｟_5｠", "｟_6｠"};

// Whether the model reads plain text, which takes subwords and no word features.
[[nodiscard]] bool reads_plain_text(const Vocabularies& vocabularies);

// Adds the marks to both sides, unless the model reads no plain text or its text rules have no placeholders.
void add_marks(Vocabularies& vocabularies);
[[nodiscard]] bool has_marks(const Vocabularies& vocabularies);
// Whether the source vocabulary has a placeholder that came from the corpus, such as ｟URL｠.
[[nodiscard]] bool has_own_placeholders(const Vocabularies& vocabularies);

}  // namespace nmt
