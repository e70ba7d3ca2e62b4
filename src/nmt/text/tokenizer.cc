#include "nmt/text/tokenizer.h"

#include "nmt/text/placeholders.h"
#include "nmt/text/word_features.h"

namespace nmt {

Tokenizer::Tokenizer(const Vocabularies& vocabularies, int side, bool cuts)
    : segmenter_(vocabularies.segmenter(side)),
      vocabulary_(vocabularies.words(side)),
      rules_(vocabularies.rules),
      features_(vocabularies.features.at(side).size()),
      cuts_(cuts) {}

std::vector<std::string> Tokenizer::split(const std::string& text) const {
  std::vector<std::string> pieces = segmenter_.split(text, rules_);
  if (cuts_) segmenter_.cut_unknown(pieces, vocabulary_);
  return pieces;
}

void Tokenizer::read_words(std::string_view sentence) {
  text_ = normalise(bare_words(sentence, /*has_labels=*/false, rules_), rules_);
  labels_.clear();
  if (segmenter_.cuts_words()) {
    pieces_ = split(text_);
    tokens_.assign(pieces_.begin(), pieces_.end());
  } else {
    tokens_ = split_words(text_);
  }
}

// A word is cut by itself, so that each of its pieces is sure to take its labels.
void Tokenizer::read(std::string_view sentence) {
  if (features_ == 0) return read_words(sentence);
  text_.clear();
  pieces_.clear();
  labels_.clear();
  for (const std::string_view written : split_words(sentence)) {
    const LabelledToken token(written);
    const std::string word = normalise(without_values(token.word), rules_);
    if (word.empty()) continue;
    text_.append(text_.empty() ? "" : " ").append(word);
    const std::vector<std::string> labels = token.split_labels();
    for (std::string& piece : split(word)) {
      pieces_.push_back(std::move(piece));
      labels_.insert(labels_.end(), labels.begin(), labels.end());
    }
  }
  if (labels_.size() != pieces_.size() * features_) throw std::logic_error("a sentence's labels were not checked");
  tokens_.assign(pieces_.begin(), pieces_.end());
}

void check_sentence(std::string_view sentence, int features, TextRules rules) {
  if (rules < TextRules::v3) return;
  check_placeholders(sentence);
  check_labels(sentence, features);
}

std::string bare_words(std::string_view sentence, bool has_labels, TextRules rules) {
  if (rules < TextRules::v3) return std::string(sentence);
  return has_labels ? without_values(without_labels(sentence)) : without_values(sentence);
}

}  // namespace nmt
