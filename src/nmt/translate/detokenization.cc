#include "nmt/translate/detokenization.h"

#include <algorithm>
#include <cmath>

#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

int most_attended(const std::vector<float>& weights) {
  return static_cast<int>(std::ranges::max_element(weights) - weights.begin());
}

// An alignment links words, so the attention between their pieces is summed.
std::vector<std::pair<int, int>> align_words(const TextHypothesis& hypothesis, const Sentence& sentence,
                                             const Vocabularies& vocabularies) {
  const std::vector<int> source_words = vocabularies.source_segmenter.word_numbers(sentence.source.tokens);
  const std::vector<int> target_words = vocabularies.target_segmenter.word_numbers(hypothesis.tokens);
  std::vector<std::pair<int, int>> pairs;
  for (std::size_t i = 0; i < target_words.size();) {
    std::vector<float> totals(source_words.back() + 1);
    std::vector<std::string> pieces;
    for (const int word = target_words[i]; i < target_words.size() && target_words[i] == word; ++i) {
      for (std::size_t j = 0; j < source_words.size(); ++j) totals[source_words[j]] += hypothesis.attention[i][j];
      pieces.push_back(hypothesis.tokens[i]);
    }
    // A replacement from the phrase table, or a placeholder's value, may be several words.
    const std::string joined = vocabularies.target_segmenter.join(pieces);
    const std::string text = vocabularies.rules >= TextRules::v3 ? sentence.values.fill(joined) : joined;
    for (std::size_t n = split_words(text).size(); n > 0; --n)
      pairs.emplace_back(sentence.offset_of_word(most_attended(totals)), pairs.size());
  }
  return pairs;
}

}  // namespace

TextHypothesis detokenize(Hypothesis hypothesis, const Sentence& sentence, const Vocabularies& vocabularies,
                          const PreparedCall& call) {
  TextHypothesis result{.score = hypothesis.score,
                        .confidence = std::exp(hypothesis.log_prob / static_cast<double>(hypothesis.words.size() + 1)),
                        .tokens = vocabularies.target.to_tokens(hypothesis.words),
                        .attention = std::move(hypothesis.attention),
                        .truncated = hypothesis.truncated};
  for (std::size_t i = 0; i < result.tokens.size(); ++i) {
    // The search writes a stand-in outside its slot only where it has no other word.
    if (std::ranges::count(sentence.constraints.reserved, hypothesis.words[i]) > 0) result.tokens[i].clear();
    if (!call.options.replace_unk || hypothesis.words[i] != kUnknown) continue;
    const std::string& attended = sentence.source.tokens[most_attended(result.attention[i])];
    result.tokens[i] = call.phrases && call.phrases->contains(attended) ? call.phrases->at(attended) : attended;
  }
  std::ranges::copy(sentence.prefix_tokens, result.tokens.begin());
  auto start = hypothesis.term_starts.begin();
  for (const Slot& slot : sentence.slots) {
    TokenRange& tokens = result.slots.emplace_back();
    if (slot.reading == Slot::Reading::as_written) continue;
    tokens = {*start, *start + static_cast<int>(slot.tokens.size())};
    std::ranges::copy(slot.tokens, result.tokens.begin() + *start++);
  }
  result.text = join_with_labels(result.tokens, hypothesis.labels, vocabularies, 1);
  if (call.options.output_alignment) result.alignment = align_words(result, sentence, vocabularies);
  return result;
}

}  // namespace nmt
