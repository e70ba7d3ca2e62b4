#pragma once

#include <span>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "nmt/document/protected_spans.h"
#include "nmt/text/vocabularies.h"

namespace nmt {

// The characters that a model can read. Bytes do not count, since no model learns to copy a character through them.
class SourceAlphabet {
 public:
  // The vocabularies must outlive it.
  explicit SourceAlphabet(const Vocabularies& vocabularies);

  // Returns the spans with those added that the model cannot spell: whole words, and signs such as emoji. None is added
  // that overlaps one of `exempt`, which are in order.
  [[nodiscard]] std::vector<Span> add_unspellable(std::string_view text, const std::vector<Span>& spans,
                                                  std::span<const TextRange> exempt = {}) const;

 private:
  [[nodiscard]] bool can_spell(std::string_view part) const;

  const Vocabularies& vocabularies_;
  std::unordered_set<int> characters_;
};

}  // namespace nmt
