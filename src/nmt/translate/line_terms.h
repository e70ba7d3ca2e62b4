#pragma once

#include <string_view>
#include <vector>

#include "nmt/translate/translation_types.h"

namespace nmt {

// Finds the terms of a request and of the call's glossary in a line. A term may run across tags that only format it.
// It takes the place of any names and numbers that it holds whole, which leave `spans`, and holds no other span.
[[nodiscard]] std::vector<TermMatch> find_terms(std::string_view line, const Glossary& own, const Glossary* shared,
                                                std::vector<Span>& spans, TextTranslation& translation);

}  // namespace nmt
