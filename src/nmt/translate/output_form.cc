#include "nmt/translate/output_form.h"

#include "nmt/text/joiners.h"
#include "nmt/text/word_features.h"

namespace nmt {

// A model of the older text rules has any labels inside its words, where the case feature is the one to expect.
OutputForm::OutputForm(const Vocabularies& vocabularies, const PreparedCall& call)
    : detokenizes_(call.options.detokenize_output),
      fills_placeholders_(call.fills_placeholders(vocabularies.rules)),
      has_labels_(vocabularies.feature_count(1) > 0),
      has_case_(has_labels_ ? is_case_feature(vocabularies.features[1][0]) : vocabularies.rules < TextRules::v3) {}

std::string OutputForm::finish(std::string_view text, const PlaceholderValues& values) const {
  const std::string joined = detokenizes_ ? undo_tokenization(text, has_case_) : std::string(text);
  return fills_placeholders_ ? values.fill(joined) : joined;
}

std::string OutputForm::scored_translation(std::string_view finished) const {
  return has_labels_ && !detokenizes_ ? without_labels(finished) : std::string(finished);
}

std::string OutputForm::scored_reference(std::string_view reference, std::string_view source) const {
  return scored_translation(finish(reference, PlaceholderValues(source)));
}

}  // namespace nmt
