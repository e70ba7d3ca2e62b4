#include "nmt/translate/tokenized_text.h"

#include <algorithm>

#include "nmt/text/normalisation.h"

namespace nmt {
namespace {

std::vector<WordId> first_ids(const std::vector<std::string>& tokens, const Vocabulary& vocabulary) {
  std::vector<WordId> ids;
  for (std::size_t i = 0; i < std::min<std::size_t>(tokens.size(), kMaxInputTokens); ++i)
    ids.push_back(vocabulary.id(tokens[i]));
  return ids;
}

TokenizedText tokenize_side(const std::string& line, const Segmenter& segmenter, const Vocabulary& vocabulary,
                            TextRules rules, bool is_source) {
  TokenizedText result{normalise(line, rules)};
  result.tokens = segmenter.split(result.text, rules);
  if (rules == TextRules::v1) result.scored_ids = first_ids(result.tokens, vocabulary);
  if (is_source || rules >= TextRules::v2) segmenter.cut_unknown(result.tokens, vocabulary);
  result.ids = first_ids(result.tokens, vocabulary);
  if (rules >= TextRules::v2) result.scored_ids = result.ids;
  result.uncut_length = result.tokens.size();
  result.tokens.resize(result.ids.size());
  return result;
}

}  // namespace

TokenizedText tokenize_source(const std::string& line, const Vocabularies& vocabularies) {
  return tokenize_side(line, vocabularies.source_segmenter, vocabularies.source, vocabularies.rules,
                       /*is_source=*/true);
}

TokenizedText tokenize_target(const std::string& line, const Vocabularies& vocabularies) {
  return tokenize_side(line, vocabularies.target_segmenter, vocabularies.target, vocabularies.rules,
                       /*is_source=*/false);
}

}  // namespace nmt
