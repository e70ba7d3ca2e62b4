#include "nmt/text/tokenized_text.h"

#include <algorithm>

#include "nmt/text/tokenizer.h"

namespace nmt {
namespace {

std::vector<WordId> first_ids(Words tokens, const Vocabulary& vocabulary) {
  std::vector<WordId> ids;
  for (const std::string_view token : tokens.first(std::min<std::size_t>(tokens.size(), kMaxInputTokens)))
    ids.push_back(vocabulary.id(token));
  return ids;
}

TokenizedText tokenize_side(const std::string& line, const Vocabularies& vocabularies, int side, bool has_labels) {
  const Vocabulary& vocabulary = vocabularies.words(side);
  const std::vector<Vocabulary>& features = vocabularies.features.at(side);
  const bool has_first_rules = vocabularies.rules == TextRules::v1;
  Tokenizer tokenizer(vocabularies, side, /*cuts=*/side == 0 || !has_first_rules);
  if (has_labels) check_sentence(line, vocabularies.feature_count(side), vocabularies.rules);
  has_labels ? tokenizer.read(line) : tokenizer.read_words(line);

  TokenizedText result{.text = tokenizer.text(), .ids = first_ids(tokenizer.tokens(), vocabulary)};
  result.tokens.assign(tokenizer.tokens().begin(), tokenizer.tokens().begin() + std::ssize(result.ids));
  result.uncut_length = tokenizer.tokens().size();
  for (std::size_t i = 0; has_labels && i < result.ids.size() * features.size(); ++i)
    result.labels.push_back(features[i % features.size()].id(tokenizer.labels()[i]));
  result.scored_ids = result.ids;
  if (has_first_rules && side == 0) {
    Tokenizer uncut(vocabularies, side, /*cuts=*/false);
    uncut.read_words(line);
    result.scored_ids = first_ids(uncut.tokens(), vocabulary);
  }
  return result;
}

}  // namespace

TokenizedText tokenize_source(const std::string& line, const Vocabularies& vocabularies) {
  return tokenize_side(line, vocabularies, 0, vocabularies.feature_count(0) > 0);
}

TokenizedText tokenize_target(const std::string& line, const Vocabularies& vocabularies) {
  return tokenize_side(line, vocabularies, 1, vocabularies.feature_count(1) > 0);
}

TokenizedText tokenize_target_words(const std::string& words, const Vocabularies& vocabularies) {
  return tokenize_side(words, vocabularies, 1, /*has_labels=*/false);
}

}  // namespace nmt
