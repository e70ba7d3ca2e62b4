#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "nmt/document/protected_spans.h"
#include "nmt/text/vocabularies.h"

namespace nmt {

// What a model can read, and how well. Bytes do not count, since no model learns to copy a character through them.
class SourceAlphabet {
 public:
  // The vocabularies must outlive it.
  explicit SourceAlphabet(const Vocabularies& vocabularies);

  // Returns how the model should read a word or a sign of a text: as it is, or in a plainer form that it knows better.
  // There is none if the model can spell no form.
  [[nodiscard]] std::optional<std::string> reading_of(std::string_view text, TextRange part) const;

  // Returns the spans with those added that the model cannot spell: whole words, and signs such as emoji. None is added
  // that overlaps one of `exempt`, which are in order.
  [[nodiscard]] std::vector<Span> add_unspellable(std::string_view text, const std::vector<Span>& spans,
                                                  std::span<const TextRange> exempt = {}) const;

  // Estimates a word's negative log-probability in the training corpus, from its tokens' ranks and Zipf's law.
  [[nodiscard]] double surprise(const std::string& word) const;
  // Whether the model was trained on text in capitals, which then are no sign of stress.
  [[nodiscard]] bool is_in_capitals() const { return is_in_capitals_; }
  // Whether the word is one token.
  [[nodiscard]] bool knows(const std::string& word) const;

 private:
  [[nodiscard]] bool can_spell(std::string_view part) const;
  // Returns the rank of the text's rarest character.
  [[nodiscard]] WordId rank_of(std::string_view text) const;

  const Vocabularies& vocabularies_;
  std::unordered_map<int, WordId> ranks_;  // Each character has the id of its first token, which is its most frequent.
  bool has_capitals_ = false;
  bool is_in_capitals_ = false;
};

}  // namespace nmt
