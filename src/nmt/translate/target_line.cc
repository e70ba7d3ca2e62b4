#include "nmt/translate/target_line.h"

#include <algorithm>

#include "nmt/translate/aligned_text.h"

namespace nmt {
namespace {

// Sentences of a script without spaces need one between them when their translations are in another.
bool lacks_space(std::string_view left, std::string_view right) {
  constexpr int kFirstWideSign = 0x3000;
  const auto is_spaced = [](int code) {
    return code >= 0 && (code < kFirstWideSign || is_hangul_syllable(code)) && !is_unspaced(code);
  };
  return is_spaced(last_character(left)) && is_spaced(first_character(right));
}

const TextHypothesis& hypothesis_of(const Sentence& sentence, std::size_t rank) {
  return sentence.hypotheses[std::min(rank, sentence.hypotheses.size() - 1)];
}

AlignedText join_texts(const SourceLine& line, std::size_t rank, bool is_unspaced) {
  AlignedText joined;
  bool follows_translation = false;
  for (const Sentence& sentence : line.sentences) {
    const bool is_translated = !sentence.hypotheses.empty();
    const bool joins_translations = std::exchange(follows_translation, is_translated) && is_translated;
    if (!joins_translations || !is_unspaced || sentence.spacing.find_first_not_of(' ') != std::string::npos)
      joined.copy(sentence.spacing, sentence.begin - sentence.spacing.size());
    if (!is_translated) {
      joined.copy(sentence.text, sentence.begin);
      continue;
    }
    const TextHypothesis& part = hypothesis_of(sentence, rank);
    if (joins_translations && !is_unspaced && sentence.spacing.empty() && lacks_space(joined.text, part.text))
      joined.text += ' ';
    joined.append(part.text, [&](std::ptrdiff_t /*byte*/, int word) {
      return static_cast<int>(sentence.begin) + (word < std::ssize(part.alignment) ? part.alignment[word].first : 0);
    });
  }
  joined.copy(line.spacing, line.text.size() - line.spacing.size());
  return joined;
}

// Turns the bytes of a line into the numbers of its words.
void number_words(const SourceLine& line, std::vector<std::pair<int, int>>& links) {
  AlignedText words;
  words.append(line.tags, [](auto... /*place*/) { return -1; });
  words.copy(line.text, 0);
  for (auto& [source, target] : links) {
    const auto next = std::ranges::upper_bound(words.links, source, {}, &std::pair<int, int>::first);
    source = std::max(static_cast<int>(next - words.links.begin()) - 1, 0);
  }
}

// A token attends only to its own sentence, so the rest of its row is 0.
void join_attention(const SourceLine& line, std::size_t rank, TextHypothesis& joined) {
  std::ptrdiff_t before = 0;
  for (const Sentence& sentence : line.sentences) {
    if (sentence.hypotheses.empty()) continue;
    for (const std::vector<float>& row : hypothesis_of(sentence, rank).attention)
      std::ranges::copy(row, joined.attention.emplace_back(line.translation.source.ids.size()).begin() + before);
    before += std::ssize(sentence.source.ids);
  }
}

}  // namespace

TextTranslation assemble_line(SourceLine line, Finishing finishing, const CallOptions& options, bool is_unspaced) {
  TextTranslation& translation = line.translation;
  if (line.own_spans.empty()) finishing.find_spans = nullptr;
  finishing.own_spans = std::move(line.own_spans);
  std::size_t ranks = line.is_copied_if_unread ? 1 : 0;
  for (Sentence& sentence : line.sentences) {
    finish_sentence(sentence, finishing, translation);
    translation.source.append(sentence.source);
    ranks = std::max(ranks, sentence.hypotheses.size());
  }
  bool has_attention = options.output_attention || options.search.keeps_attention;
  if (has_attention && std::ssize(translation.source.ids) > kMaxInputTokens) {
    translation.note(NoticeKind::cut, "a line of {} tokens is past the limit of {} for attention, and has none",
                     translation.source.ids.size(), kMaxInputTokens);
    has_attention = false;
  }

  for (std::size_t rank = 0; rank < ranks; ++rank) {
    AlignedText text = join_texts(line, rank, is_unspaced);
    TextHypothesis& joined = translation.hypotheses.emplace_back(TextHypothesis{std::move(text.text)});
    if (options.output_alignment) number_words(line, joined.alignment = std::move(text.links));
    if (has_attention) join_attention(line, rank, joined);
    for (const Sentence& sentence : line.sentences) {
      if (!sentence.hypotheses.empty()) joined.add(hypothesis_of(sentence, rank));
    }
  }
  return std::move(translation);
}

}  // namespace nmt
