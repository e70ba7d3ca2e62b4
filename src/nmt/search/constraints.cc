#include "nmt/search/constraints.h"

#include <algorithm>
#include <span>

namespace nmt {
namespace {

std::span<const WordId> begun_words(const TermProgress& progress, const Constraints& constraints) {
  if (progress.begun_tokens == 0) return {};
  return std::span(constraints.terms[progress.term]).first(progress.begun_tokens);
}

bool goes_on_from(std::span<const WordId> start, const std::vector<WordId>& term) {
  return term.size() > start.size() && std::equal(start.begin(), start.end(), term.begin());
}

}  // namespace

int Constraints::term_tokens() const {
  std::size_t tokens = 0;
  for (const std::vector<WordId>& term : terms) tokens += term.size();
  return static_cast<int>(tokens);
}

std::vector<WordId> Constraints::words() const {
  std::vector<WordId> all = prefix;
  for (const std::vector<WordId>& term : terms) all.insert(all.end(), term.begin(), term.end());
  return all;
}

TermProgress TermProgress::after(WordId word, const Constraints& constraints) const {
  const std::span<const WordId> begun = begun_words(*this, constraints);
  TermProgress next{met, met_tokens};
  for (int kept = begun_tokens; kept >= 0 && next.begun_tokens == 0; --kept) {
    for (int index = 0; index < std::ssize(constraints.terms); ++index) {
      const std::vector<WordId>& words = constraints.terms[index];
      if (met[index] || !goes_on_from(begun.last(kept), words) || words[kept] != word) continue;
      if (kept + 1 == std::ssize(words)) return {std::bitset(met).set(index), met_tokens + kept + 1, index};
      next = {met, met_tokens, index, kept + 1};
    }
  }
  return next;
}

std::vector<WordId> TermProgress::next_words(const Constraints& constraints) const {
  const std::span<const WordId> begun = begun_words(*this, constraints);
  std::vector<WordId> next;
  for (std::size_t index = 0; index < constraints.terms.size(); ++index) {
    const std::vector<WordId>& words = constraints.terms[index];
    if (!met[index] && goes_on_from(begun, words) && std::ranges::count(next, words[begun.size()]) == 0)
      next.push_back(words[begun.size()]);
  }
  return next;
}

}  // namespace nmt
