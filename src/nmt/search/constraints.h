#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/matrix.h"
#include "nmt/text/vocabulary.h"

namespace nmt {

constexpr int kMaxTerms = 64;  // A search places at most this many terms in one sentence.

// What a target token means for a term that comes next to it.
enum class TokenRole : std::uint8_t { other, continues_word, ends_sentence };

// What a search is told about one sentence, besides its source.
struct Constraints {
  std::vector<WordId> prefix;
  std::vector<std::vector<WordId>> terms;  // None is empty. Each gets a place of its own in the translation.
  std::span<const TokenRole> roles;        // [target vocabulary], or empty
  std::vector<WordId> reserved;            // These words stand in for something, and so come only within a term.
  std::uint64_t sample_key = 0;            // With the seed it decides the samples, so that the batch does not.

  [[nodiscard]] bool has_role(WordId word, TokenRole role) const { return !roles.empty() && roles[word] == role; }
  [[nodiscard]] int term_tokens() const;
  // Returns the words of the prefix and of all terms.
  [[nodiscard]] std::vector<WordId> words() const;
};

// How far one hypothesis has come with its sentence's terms.
struct TermProgress {
  std::bitset<kMaxTerms> met;
  int met_tokens = 0;
  int term = kernels::kNoIndex;  // The hypothesis ends with this term, whole or begun.
  int begun_tokens = 0;          // A whole term has no begun tokens.

  // Dynamic beam allocation calls this number the hypothesis's bank.
  [[nodiscard]] int tokens() const { return met_tokens + begun_tokens; }
  [[nodiscard]] bool has_just_met() const { return term != kernels::kNoIndex && begun_tokens == 0; }

  // A word that breaks off a term loses its tokens, except for any that begin another.
  [[nodiscard]] TermProgress after(WordId word, const Constraints& constraints) const;
  // Returns the words that go on with what is begun, or else those that begin an unmet term. Each comes once.
  [[nodiscard]] std::vector<WordId> next_words(const Constraints& constraints) const;
};

}  // namespace nmt
