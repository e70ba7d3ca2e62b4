#pragma once

#include <string>
#include <string_view>

#include "nmt/text/placeholders.h"
#include "nmt/text/vocabularies.h"
#include "nmt/translate/translation_types.h"

namespace nmt {

// Turns a model's target text, with its labels, joiners and placeholders, into what the user asked to see.
class OutputForm {
 public:
  OutputForm(const Vocabularies& vocabularies, const PreparedCall& call);

  [[nodiscard]] bool detokenizes() const { return detokenizes_; }
  // `values` are those of the sentence's source.
  [[nodiscard]] std::string finish(std::string_view text, const PlaceholderValues& values) const;
  // BLEU and chrF compare these two texts, which have no labels. The first takes the result of `finish`.
  [[nodiscard]] std::string scored_translation(std::string_view finished) const;
  [[nodiscard]] std::string scored_reference(std::string_view reference, std::string_view source) const;

 private:
  bool detokenizes_;
  bool fills_placeholders_;
  bool has_labels_;
  bool has_case_;
};

}  // namespace nmt
