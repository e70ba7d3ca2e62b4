#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "nmt/text/vocabularies.h"

namespace nmt {

// Turns one side's sentences into the tokens that a model sees, under its text rules. It keeps its buffers from one
// sentence to the next.
class Tokenizer {
 public:
  // Side 0 is the source. With `cuts`, a piece that the vocabulary lacks is cut into pieces that it has. The
  // vocabularies must outlive it.
  Tokenizer(const Vocabularies& vocabularies, int side, bool cuts);

  // Reads a sentence that `check_sentence` has passed.
  void read(std::string_view sentence);
  // Reads text that has no labels, whatever features the side has.
  void read_words(std::string_view sentence);

  // These three are valid until the next sentence. The text is normalised, and has neither labels nor values.
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<std::string_view>& tokens() const { return tokens_; }
  [[nodiscard]] const std::vector<std::string>& labels() const { return labels_; }  // [tokens][features]

 private:
  [[nodiscard]] std::vector<std::string> split(const std::string& text) const;

  const Segmenter& segmenter_;
  const Vocabulary& vocabulary_;
  TextRules rules_;
  std::size_t features_;
  bool cuts_;
  std::string text_;
  std::vector<std::string> pieces_;
  std::vector<std::string_view> tokens_;
  std::vector<std::string> labels_;
};

// Throws, without naming a place, if a word has the wrong number of labels or a placeholder does not close.
void check_sentence(std::string_view sentence, int features, TextRules rules);

// Returns a sentence's words as the model sees them, though not yet normalised: without labels and values.
[[nodiscard]] std::string bare_words(std::string_view sentence, bool has_labels, TextRules rules);

}  // namespace nmt
