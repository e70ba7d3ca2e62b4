#include "nmt/text/tokenized_text.h"

#include <algorithm>

#include "nmt/text/tokenizer.h"
#include "nmt/text/word_features.h"

namespace nmt {
namespace {

TokenizedText tokenize_side(const std::string& line, const Vocabularies& vocabularies, int side, bool has_labels) {
  const std::vector<Vocabulary>& features = vocabularies.features.at(side);
  Tokenizer tokenizer(vocabularies, side, /*cuts=*/true);
  if (has_labels) check_sentence(line, vocabularies.feature_count(side), vocabularies.rules);
  has_labels ? tokenizer.read(line) : tokenizer.read_words(line);

  TokenizedText result{.text = tokenizer.text(), .uncut_length = tokenizer.tokens().size()};
  for (const std::string_view token :
       Words(tokenizer.tokens()).first(std::min<std::size_t>(result.uncut_length, kMaxInputTokens))) {
    result.tokens.emplace_back(token);
    result.ids.push_back(vocabularies.words(side).id(token));
  }
  for (std::size_t i = 0; has_labels && i < result.ids.size() * features.size(); ++i)
    result.labels.push_back(features[i % features.size()].id(tokenizer.labels()[i]));
  return result;
}

}  // namespace

void TokenizedText::append(const TokenizedText& sentence) {
  tokens.insert(tokens.end(), sentence.tokens.begin(), sentence.tokens.end());
  ids.insert(ids.end(), sentence.ids.begin(), sentence.ids.end());
  labels.insert(labels.end(), sentence.labels.begin(), sentence.labels.end());
  uncut_length = std::max(uncut_length, sentence.uncut_length);
}

TokenizedText tokenize_source(const std::string& line, const Vocabularies& vocabularies) {
  return tokenize_side(line, vocabularies, 0, vocabularies.feature_count(0) > 0);
}

TokenizedText tokenize_target(const std::string& line, const Vocabularies& vocabularies) {
  return tokenize_side(line, vocabularies, 1, vocabularies.feature_count(1) > 0);
}

TokenizedText tokenize_target_words(const std::string& words, const Vocabularies& vocabularies) {
  return tokenize_side(words, vocabularies, 1, /*has_labels=*/false);
}

std::string join_with_labels(const std::vector<std::string>& tokens, std::span<const WordId> labels,
                             const Vocabularies& vocabularies, int side) {
  const std::vector<Vocabulary>& features = vocabularies.features.at(side);
  const Segmenter& segmenter = vocabularies.segmenter(side);
  if (features.empty()) return segmenter.join(tokens);
  const std::vector<int> words = segmenter.word_numbers(tokens);
  std::string text;
  for (std::size_t first = 0, end = 0; first < tokens.size(); first = end) {
    std::vector<std::string> pieces;
    // A term that is spelled as it was given has all its text in its first token.
    for (; end < tokens.size() && (words[end] == words[first] || tokens[end].empty()); ++end)
      pieces.push_back(tokens[end]);
    std::vector<std::string> own;
    for (const Vocabulary& feature : features)
      own.push_back(feature.words()[labels[first * features.size() + own.size()]]);
    const std::string word = with_labels(segmenter.join(pieces), own);
    text.append(text.empty() || word.empty() ? "" : " ").append(word);
  }
  return text;
}

}  // namespace nmt
