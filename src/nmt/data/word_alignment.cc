#include "nmt/data/word_alignment.h"

#include <algorithm>
#include <utility>

#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

constexpr int kMaxSample = 200'000;
constexpr float kLeastDice = 0.3F;

std::u32string key_of(std::span<const WordId> ids, WordRun run) {
  return {ids.begin() + run.first, ids.begin() + run.end};
}

}  // namespace

WordAligner::WordAligner(const Corpus& corpus, const Vocabularies& vocabularies) {
  for (const int side : {0, 1}) {
    for (const std::string_view token : vocabularies.words(side).words()) {
      const bool starts = token.starts_with(kSpaceMark);
      const int first = first_character(token.substr(starts ? kSpaceMark.size() : 0));
      pieces_[side].push_back(is_unspaced(first)          ? Piece::whole_word
                              : !is_word_character(first) ? Piece::sign
                              : starts                    ? Piece::starts_word
                                                          : Piece::continues_word);
    }
  }
  const int sampled = std::min(corpus.size(), kMaxSample);
  std::array<std::vector<std::vector<int>>, 2> sentences;
  for (int i = 0; i < sampled; ++i) {
    const Batch pair = corpus.batch(std::array{static_cast<int>(std::int64_t{i} * corpus.size() / sampled)});
    sentences[0].push_back(add_types(pair[0].source, 0));
    sentences[1].push_back(add_types(pair[0].target, 1));
  }
  find_partners(sentences);
}

std::vector<WordRun> WordAligner::runs_of(std::span<const WordId> ids, int side) const {
  std::vector<WordRun> runs;
  bool is_open = false;
  for (int i = 0; i < std::ssize(ids); ++i) {
    const Piece piece = pieces_[side][ids[i]];
    if (piece == Piece::continues_word && is_open) {
      ++runs.back().end;
    } else if (piece != Piece::sign) {
      runs.push_back({i, i + 1});
    }
    is_open = piece == Piece::starts_word || piece == Piece::continues_word;
  }
  return runs;
}

// Returns each of a sentence's types once.
std::vector<int> WordAligner::add_types(std::span<const WordId> ids, int side) {
  std::vector<int> types;
  for (const WordRun run : runs_of(ids, side))
    types.push_back(types_[side].try_emplace(key_of(ids, run), types_[side].size()).first->second);
  std::ranges::sort(types);
  types.erase(std::ranges::unique(types).begin(), types.end());
  return types;
}

// One source word is counted at a time, so that no table of all pairs of words is ever held.
void WordAligner::find_partners(const std::array<std::vector<std::vector<int>>, 2>& sentences) {
  std::vector<std::vector<int>> pairs_with(types_[0].size());
  std::vector<int> target_counts(types_[1].size());
  for (int pair = 0; pair < std::ssize(sentences[0]); ++pair) {
    for (const int type : sentences[0][pair]) pairs_with[type].push_back(pair);
    for (const int type : sentences[1][pair]) ++target_counts[type];
  }
  std::vector<int> together(types_[1].size());
  for (const std::vector<int>& pairs : pairs_with) {
    std::vector<Partner>& partners = partners_.emplace_back();
    // A word that is in every third sentence is grammar, and has no one translation.
    if (3 * pairs.size() > sentences[0].size()) continue;
    for (const int pair : pairs) {
      for (const int type : sentences[1][pair]) ++together[type];
    }
    for (const int pair : pairs) {
      for (const int type : sentences[1][pair]) {
        const auto dice = static_cast<float>(2.0 * std::exchange(together[type], 0) /
                                             static_cast<double>(pairs.size() + target_counts[type]));
        if (dice > kLeastDice) partners.push_back({type, dice});
      }
    }
  }
}

// Where two words match equally well, as two that each occur once do, neither is linked.
std::vector<WordLink> WordAligner::links_of(const Example& pair) const {
  const auto typed_runs = [&](std::span<const WordId> ids, int side) {
    std::vector<WordRun> runs = runs_of(ids, side);
    for (WordRun& run : runs) {
      if (const auto found = types_[side].find(key_of(ids, run)); found != types_[side].end()) run.type = found->second;
    }
    std::erase_if(runs, [](WordRun run) { return run.type < 0; });
    return runs;
  };
  const auto dice = [&](WordRun source, WordRun target) {
    const std::vector<Partner>& partners = partners_[source.type];
    const auto found = std::ranges::find(partners, target.type, &Partner::type);
    return found != partners.end() ? found->dice : 0;
  };
  const std::vector<WordRun> sources = typed_runs(pair.source, 0);
  const std::vector<WordRun> targets = typed_runs(pair.target, 1);
  std::vector<WordLink> links;
  for (const WordRun source : targets.empty() ? std::span<const WordRun>() : sources) {
    const WordRun target = std::ranges::max(targets, {}, [&](WordRun one) { return dice(source, one); });
    const float best = dice(source, target);
    if (best > 0 && std::ranges::count_if(targets, [&](WordRun one) { return dice(source, one) >= best; }) == 1 &&
        std::ranges::count_if(sources, [&](WordRun one) { return dice(one, target) >= best; }) == 1)
      links.push_back({source, target});
  }
  return links;
}

}  // namespace nmt
