#include "nmt/translate/loops.h"

#include <algorithm>
#include <optional>

#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

constexpr int kLongestPeriod = 20;

struct Loop {
  int first = 0;
  int period = 0;
  int copies = 0;
};

// Finds the first run of so many copies of whole words, from a token on. A word may double its letters, so pieces
// within one need two copies more. Digits and signs repeat for good reasons.
std::optional<Loop> find_loop(std::span<const WordId> ids, int from, int least_copies, const Vocabulary& vocabulary) {
  for (int first = from; first < std::ssize(ids); ++first) {
    for (int period = 1; period <= kLongestPeriod && first + 2 * period <= std::ssize(ids); ++period) {
      const std::span<const WordId> rest = ids.subspan(first);
      const auto run = std::ranges::mismatch(rest, rest.subspan(period)).in1 - rest.begin();
      const Loop loop{first, period, 1 + static_cast<int>(run) / period};
      if (loop.copies < least_copies) continue;
      std::string text;
      for (const WordId id : rest.first(period)) text += vocabulary.words()[id];
      const bool has_words = text.find(kSpaceMark) != std::string::npos || is_unspaced(first_character(text));
      if (find_letter(text) != std::string::npos && !text.starts_with('<') &&
          (has_words || loop.copies >= least_copies + 2))
        return loop;
    }
  }
  return std::nullopt;
}

}  // namespace

// Many languages double a word, as German does in "die die", so two copies are a loop only for a very short source.
std::string remove_loops(Hypothesis& hypothesis, const Sentence& sentence, const Vocabularies& vocabularies) {
  constexpr int kShortSource = 3;
  const bool is_short = std::ssize(sentence.source.ids) <= kShortSource;
  const int least_copies = is_short ? 2 : 3;
  std::vector<WordId>& words = hypothesis.words;
  std::string repeated;
  auto from = static_cast<int>(sentence.constraints.prefix.size());
  for (std::optional<Loop> loop; (loop = find_loop(words, from, least_copies, vocabularies.target));) {
    if (find_loop(sentence.source.ids, 0, 2, vocabularies.source)) break;
    const TokenRange repeats{loop->first + loop->period, loop->first + loop->period * loop->copies};
    from = loop->first + 1;
    bool holds_term = false;
    for (std::size_t i = 0; i < hypothesis.term_starts.size(); ++i) {
      const int start = hypothesis.term_starts[i];
      holds_term =
          holds_term || (start < repeats.end && repeats.first < start + std::ssize(sentence.constraints.terms[i]));
    }
    if (holds_term) continue;
    if (repeated.empty())
      repeated = vocabularies.target_segmenter.join(
          vocabularies.target.to_tokens(std::span(words).subspan(loop->first, loop->period)));
    // A loop that ran into the length limit has cost a short source nothing.
    if (is_short && std::ssize(words) - repeats.end <= loop->period) hypothesis.truncated = false;
    words.erase(words.begin() + repeats.first, words.begin() + repeats.end);
    if (!hypothesis.attention.empty())
      hypothesis.attention.erase(hypothesis.attention.begin() + repeats.first,
                                 hypothesis.attention.begin() + repeats.end);
    for (int& start : hypothesis.term_starts) start -= start >= repeats.end ? repeats.end - repeats.first : 0;
  }
  return repeated;
}

}  // namespace nmt
