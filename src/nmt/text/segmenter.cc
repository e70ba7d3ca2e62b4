#include "nmt/text/segmenter.h"

#include <cstdint>
#include <utility>

#include "nmt/text/placeholders.h"
#include "nmt/unicode/characters.h"
#include "nmt/unicode/letter_case.h"

namespace nmt {
namespace {

// Returns the fewest words of the vocabulary that spell the piece, or nothing. Of equally few, the first is the
// longest.
std::vector<std::string> spell(std::string_view piece, const Vocabulary& vocabulary) {
  struct Rest {
    std::size_t parts = SIZE_MAX;
    std::size_t first_length = 0;
  };
  std::vector<Rest> from(piece.size() + 1);  // [byte offset] the best spelling of what follows
  from.back().parts = 0;
  for (std::size_t start = piece.size(); start-- > 0;) {
    for (std::size_t end = piece.size(); end > start; --end) {
      if (from[end].parts < from[start].parts - 1 && vocabulary.has(piece.substr(start, end - start)))
        from[start] = {from[end].parts + 1, end - start};
    }
  }
  std::vector<std::string> parts;
  for (std::size_t at = 0; from[at].first_length > 0; at += from[at].first_length)
    parts.emplace_back(piece.substr(at, from[at].first_length));
  return parts;
}

void recase_unknown(std::vector<std::string>& letters, const Vocabulary& vocabulary) {
  for (std::string& letter : letters) {
    if (vocabulary.has(letter)) continue;
    std::string other = is_capital(first_character(letter)) ? to_lower(letter) : to_upper(letter);
    if (vocabulary.has(other)) letter = std::move(other);
  }
}

// SentencePiece begins any text with a space, which text that touches a placeholder must not have.
void drop_first_space(std::vector<std::string>& pieces, const Subwords& subwords) {
  if (pieces.empty() || !pieces[0].starts_with(kSpaceMark)) return;
  const std::string rest = pieces[0].substr(kSpaceMark.size());
  std::vector<std::string> parts;
  if (subwords.is_piece(rest)) {
    parts = {rest};
  } else {
    for_each_character(rest, [&](std::string_view character, int /*code*/) { parts.emplace_back(character); });
  }
  pieces.insert(pieces.erase(pieces.begin()), parts.begin(), parts.end());
}

// A placeholder is a token that is no piece, and the space before it is a piece of its own.
std::vector<std::string> split_around_placeholders(const std::string& text, const Subwords& subwords, TextRules rules) {
  std::vector<std::string> tokens;
  for (std::size_t from = 0;;) {
    const std::optional<Placeholder> next = find_placeholder(text, from);
    const std::string between = text.substr(from, next ? next->begin - from : std::string::npos);
    std::vector<std::string> pieces = subwords.split(between, rules);
    if (from == 0 && !next) return pieces;
    if (from > 0 && !between.starts_with(' ')) drop_first_space(pieces, subwords);
    tokens.insert(tokens.end(), pieces.begin(), pieces.end());
    if (!next) return tokens;
    if (next->begin == 0 || between.ends_with(' ')) tokens.emplace_back(kSpaceMark);
    tokens.push_back(text.substr(next->begin, next->end - next->begin));
    from = next->end;
  }
}

}  // namespace

std::vector<std::string> Segmenter::split(const std::string& text, TextRules rules) const {
  if (speller) return speller->split(text);
  if (subwords)
    return rules >= TextRules::v3 ? split_around_placeholders(text, *subwords, rules) : subwords->split(text, rules);
  const std::vector<std::string_view> words = split_words(text);
  return {words.begin(), words.end()};
}

void Segmenter::cut_unknown(std::vector<std::string>& tokens, const Vocabulary& vocabulary) const {
  if (speller) return recase_unknown(tokens, vocabulary);
  if (!subwords) return;
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    if (vocabulary.has(*token) || !subwords->is_piece(*token) || subwords->is_byte(*token)) continue;
    const std::vector<std::string> parts = spell(*token, vocabulary);
    if (parts.empty()) continue;
    *token = parts.back();
    token = tokens.insert(token, parts.begin(), parts.end() - 1) + std::ssize(parts) - 1;
  }
}

std::string Segmenter::join(const std::vector<std::string>& tokens) const {
  if (subwords) return subwords->join(tokens);
  if (speller) return Speller::join(tokens);
  std::string text;
  for (const std::string& token : tokens) text.append(text.empty() || token.empty() ? "" : " ").append(token);
  return text;
}

// A subword model marks either the start of each word or its end, and a piece may be that mark alone.
std::vector<int> Segmenter::word_numbers(const std::vector<std::string>& tokens) const {
  std::vector<int> numbers;
  int word = 0;
  bool has_letters = false;
  bool after_mark = false;
  for (const std::string& token : tokens) {
    const bool starts = !cuts_words() || after_mark || token.starts_with(kSpaceMark);
    if (starts && std::exchange(has_letters, false)) ++word;
    has_letters = has_letters || !cuts_words() || token != kSpaceMark;
    after_mark = token.ends_with(kSpaceMark);
    numbers.push_back(word);
  }
  return numbers;
}

}  // namespace nmt
