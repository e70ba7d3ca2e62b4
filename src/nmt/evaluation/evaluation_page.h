#pragma once

#include <functional>
#include <optional>
#include <string>

#include "nmt/evaluation/evaluation.h"
#include "nmt/translate/translation_types.h"

namespace nmt {

struct PageExtras {
  std::optional<NamedLines> counted;  // Words' frequencies are those of this text, or else of the first reference.
  // If the last system is a model's, this translates sources with it, with their attention.
  std::function<std::vector<TextTranslation>(const Texts& sources)> explain;
};

// Returns one HTML file that needs no other.
[[nodiscard]] std::string evaluation_page(const TestSet& set, const Evaluation& evaluation, const PageExtras& extras);

}  // namespace nmt
