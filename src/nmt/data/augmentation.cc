#include "nmt/data/augmentation.h"

#include <algorithm>
#include <optional>

#include "kernels/random.h"
#include "nmt/base/numbers.h"
#include "nmt/data/augmented_pairs.h"
#include "nmt/data/word_alignment.h"
#include "nmt/text/marks.h"
#include "nmt/text/tokenized_text.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// The rates and the counts are part of a run's state, since a resumed run must make the same pairs again.
constexpr int kMostPairsLookedAt = 1'000'000;  // This bounds the memory, and a model needs no more examples.
constexpr double kMarkedShare = 0.15;
constexpr double kPhraseShare = 0.08;
constexpr std::array kMarkCounts{1, 1, 1, 1, 2, 2, 3, 6};
// A word becomes a pair when it has been linked this often. The first link of a rare word is too often wrong.
constexpr std::array kLinksForPair{2, 20};
constexpr int kShortestSource = 4;  // A corpus of shorter entries teaches those by itself.

class Augmenter {
 public:
  Augmenter(const Corpus& corpus, const Vocabularies& vocabularies, std::uint64_t seed)
      : vocabularies_(vocabularies),
        aligner_(corpus, vocabularies),
        seed_(seed),
        has_marks_(has_marks(vocabularies)),
        links_seen_(aligner_.source_types()) {}

  // Returns the pair with marks, if it gets any, and appends its short segments to the others.
  std::optional<MadePair> augment(const Example& pair, std::vector<MadePair>& segments) {
    if (std::ssize(pair.source) < kShortestSource) return std::nullopt;
    line_ = pair.line;
    draws_ = 0;
    std::vector<WordLink> links = aligner_.links_of(pair);
    for (const WordLink& link : links) {
      if (std::ranges::count(kLinksForPair, ++links_seen_[link.source.type]) > 0)
        add_segment(pair, link, link, segments);
    }
    if (links.size() > 1 && happens(kPhraseShare)) {
      const std::size_t first = draw(links.size() - 1);
      add_segment(pair, links[first], links[first + 1], segments);
    }
    std::erase_if(links, [&](const WordLink& link) { return is_grammar(pair.source[link.source.first]); });
    if (links.empty() || !has_marks_ || !happens(kMarkedShare)) return std::nullopt;
    return with_marks(pair, std::move(links));
  }

 private:
  std::size_t draw(std::size_t choices) {
    return kernels::hash_counters({seed_, static_cast<std::uint64_t>(line_), ++draws_}) % choices;
  }
  bool happens(double share) {
    constexpr int kSteps = 10'000;
    return static_cast<double>(draw(kSteps)) < share * kSteps;
  }

  // A mark that had stood for prepositions too would take their place in a translation. They are short and frequent.
  [[nodiscard]] bool is_grammar(WordId word) const {
    constexpr WordId kFrequentWords = 100;
    constexpr std::size_t kShortWord = 4;
    const std::string& piece = vocabularies_.source.words()[word];
    return word < std::min(kFrequentWords, vocabularies_.source.size() / 50) &&
           character_count(piece) <= kShortWord + 1;
  }

  // A phrase counts only if its ends keep their order and its two sides have about the same length.
  void add_segment(const Example& pair, const WordLink& first, const WordLink& last,
                   std::vector<MadePair>& segments) const {
    const int sources = last.source.end - first.source.first;
    const int targets = last.target.end - first.target.first;
    const int gaps = (last.source.first - first.source.end) - (last.target.first - first.target.end);
    if (last.target.first < first.target.first || (&first != &last && std::abs(gaps) > 1)) return;
    // A text's first piece has the mark of a space, so the segment is cut anew.
    const auto text_of = [&](std::span<const WordId> ids, int side) {
      return vocabularies_.segmenter(side).join(vocabularies_.words(side).to_tokens(ids));
    };
    MadePair segment{{tokenize_source(text_of(pair.source.subspan(first.source.first, sources), 0), vocabularies_).ids,
                      tokenize_target(text_of(pair.target.subspan(first.target.first, targets), 1), vocabularies_).ids},
                     pair.line};
    if (!segment.words[0].empty() && !segment.words[1].empty()) segments.push_back(std::move(segment));
  }

  std::optional<MadePair> with_marks(const Example& pair, std::vector<WordLink> links) {
    std::array marks = kMarks;
    const std::size_t count = std::min<std::size_t>(kMarkCounts.at(draw(kMarkCounts.size())), links.size());
    for (std::size_t i = 0; i < count; ++i) {
      std::swap(links[i], links[i + draw(links.size() - i)]);
      std::swap(marks.at(i), marks.at(i + draw(marks.size() - i)));
    }
    MadePair marked{.line = pair.line};
    for (const int side : {0, 1}) {
      const Vocabulary& vocabulary = vocabularies_.words(side);
      const std::span<const WordId> ids = side == 0 ? pair.source : pair.target;
      const auto run_of = [&](const WordLink& link) { return side == 0 ? link.source : link.target; };
      for (int i = 0; i < std::ssize(ids); ++i) {
        const auto link = std::find_if(links.begin(), links.begin() + static_cast<std::ptrdiff_t>(count),
                                       [&](const WordLink& one) { return run_of(one).first == i; });
        const std::size_t index = link - links.begin();
        if (index == count) {
          marked.words[side].push_back(ids[i]);
          continue;
        }
        // The space before a placeholder is a piece of its own, as it is when the tokeniser reads one.
        if (vocabulary.words()[ids[i]].starts_with(kSpaceMark)) marked.words[side].push_back(vocabulary.id(kSpaceMark));
        marked.words[side].push_back(vocabulary.id(marks.at(index)));
        i = run_of(*link).end - 1;
      }
      if (std::ssize(marked.words[side]) > kMaxSentenceTokens) return std::nullopt;
    }
    return marked;
  }

  const Vocabularies& vocabularies_;
  WordAligner aligner_;
  std::uint64_t seed_;
  bool has_marks_;
  std::vector<int> links_seen_;  // [source types]
  std::int64_t line_ = 0;
  std::uint64_t draws_ = 0;
};

}  // namespace

Corpus augmented(const Corpus& corpus, const Vocabularies& vocabularies, std::uint64_t seed, Log& log) {
  Augmenter augmenter(corpus, vocabularies, seed);
  const auto store = std::make_shared<AugmentedPairs>(corpus);
  const int stride = 1 + (corpus.size() - 1) / kMostPairsLookedAt;
  int pair = 0;
  for (const int file_end : corpus.file_ends().empty() ? std::vector{corpus.size()} : corpus.file_ends()) {
    std::vector<MadePair> segments;
    for (; pair < file_end; ++pair) {
      std::optional<MadePair> marked =
          pair % stride == 0 ? augmenter.augment(corpus.batch(std::array{pair})[0], segments) : std::nullopt;
      marked ? store->add(std::move(*marked)) : store->add(pair);
    }
    for (MadePair& segment : segments) store->add(std::move(segment));
    store->end_file();
  }
  store->set_fingerprint();
  const std::int64_t segments = std::ssize(store->origins) - corpus.size();
  log.info("-augment put marks into {} pairs, and added {} short ones", with_commas(std::ssize(store->made) - segments),
           with_commas(segments));
  return Corpus(store);
}

}  // namespace nmt
