#include "nmt/translate/slots.h"

#include <algorithm>
#include <utility>

#include "nmt/translate/target_units.h"
#include "nmt/unicode/characters.h"
#include "nmt/unicode/letter_case.h"

namespace nmt {
namespace {

bool reads_as_word(const Span& span, std::string_view sentence) {
  const std::string_view text = span.of(sentence);
  if (span.is_tag() || span.kind == SpanKind::entity) return false;
  if (span.kind == SpanKind::placeholder) return text != "%%" && !text.starts_with("{%");
  return find_letter(text) != std::string_view::npos || has_digit(text);
}

// Spans that touch are one word to the model, and so are the words of a name that it cannot spell.
std::vector<Span> joined_spans(std::span<const Span> spans, std::string_view sentence) {
  std::vector<Span> joined;
  for (const Span& span : spans) {
    Span* last = joined.empty() || joined.back().is_tag() || span.is_tag() ? nullptr : &joined.back();
    const bool goes_on_with_name = last != nullptr && last->kind == SpanKind::unspellable && span.kind == last->kind &&
                                   TextRange{last->end, span.begin}.of(sentence) == " ";
    if (last == nullptr || (last->end != span.begin && !goes_on_with_name)) {
      joined.push_back(span);
    } else {
      *last = {{last->begin, span.end}, span.kind == last->kind ? span.kind : SpanKind::user_pattern};
    }
  }
  return joined;
}

// More capitals than a term has mean nothing at a sentence's start, or where all words have them.
bool is_term_here(const TermMatch& term, const PlainSpelling& spelling) {
  const auto holds_it = [&](TextRange run) { return run.begin <= term.begin && term.begin < run.end; };
  return term.spelling == Spelling::exact || spelling.has_no_case() ||
         (term.spelling == Spelling::first_capital && term.begin <= spelling.first_word) ||
         std::ranges::any_of(spelling.capitals, holds_it);
}

// Writes a text's numbers alike whatever their digits' script and their separators are.
struct Digits {
  explicit Digits(std::string_view written) {
    for_each_character(written, [&](std::string_view bytes, int code) {
      const int digit = digit_value(code);
      text += digit >= 0 ? std::string(1, static_cast<char>('0' + digit)) : code == ',' ? "." : std::string(bytes);
      origins.resize(text.size(), bytes.data() - written.data());
    });
    origins.push_back(written.size());
  }

  std::string text;
  std::vector<std::size_t> origins;  // [bytes of the text + 1]
};

// Returns each place where a text has the whole of this number.
std::vector<TextRange> find_number(std::string_view written, std::string_view wanted) {
  const Digits all(written);
  const std::string number = Digits(wanted).text;
  const auto is_digit_at = [&](std::size_t at) {
    return at < all.text.size() && all.text[at] >= '0' && all.text[at] <= '9';
  };
  std::vector<TextRange> found;
  for (std::size_t at = 0; (at = all.text.find(number, at)) != std::string::npos; ++at) {
    const std::size_t end = at + number.size();
    const bool has_more_before = is_digit_at(at - 1) || (is_digit_at(at - 2) && all.text[at - 1] == '.');
    const bool has_more_after = is_digit_at(end) || (is_digit_at(end + 1) && all.text[end] == '.');
    if (!has_more_before && !has_more_after) found.push_back({all.origins[at], all.origins[end]});
  }
  return found;
}

std::vector<TextRange> find_words(std::string_view text, const std::string& words) {
  std::vector<TextRange> found;
  const auto add_if_whole = [&](TextRange range) {
    const auto is_border = [&](std::size_t at) {
      return !is_word_character(last_character(text.substr(0, at))) ||
             !is_word_character(first_character(text.substr(at)));
    };
    if (is_border(range.begin) && is_border(range.end)) found.push_back(range);
  };
  if (const std::string first = capitalised(words); first != words && text.starts_with(first))
    add_if_whole({0, first.size()});
  for (std::size_t at = 0; (at = text.find(words, at)) != std::string_view::npos; ++at)
    add_if_whole({at, at + words.size()});
  return found;
}

// A model that reads a number as one token may well write it out as a word. This returns that word's tokens, or none
// if no word clearly attends to the number.
TokenRange find_numeral(const Slot& slot, const Segmenter& segmenter, const TextHypothesis& hypothesis) {
  constexpr float kClearAttention = 0.5F;
  const std::vector<std::string>& tokens = hypothesis.tokens;
  if (slot.source.end - slot.source.first != 1 || hypothesis.attention.empty() || !segmenter.subwords) return {};
  const auto attention_of = [&](const std::vector<float>& row) { return row[slot.source.first]; };
  const auto most = std::ranges::max_element(hypothesis.attention, {}, attention_of);
  const auto first = static_cast<int>(most - hypothesis.attention.begin());
  const bool begins_word =
      tokens[first].starts_with(kSpaceMark) &&
      is_word_character(first_character(std::string_view(tokens[first]).substr(kSpaceMark.size())));
  if (attention_of(*most) < kClearAttention || !begins_word) return {};
  int end = first + 1;
  while (end < std::ssize(tokens) && is_word_character(first_character(tokens[end]))) ++end;
  return {first, end};
}

// Sets the tokens of each slot that was read as written, gives numerals their digits, and returns the slots that the
// hypothesis lacks. It lacks a number that it has more often than the source too, since that is how a model garbles
// one.
std::vector<std::size_t> locate_slots(const Sentence& sentence, const Segmenter& segmenter,
                                      TextHypothesis& hypothesis) {
  const std::string text = segmenter.join(hypothesis.tokens);
  const std::vector<std::size_t> ends = token_ends(hypothesis.tokens, segmenter);
  const auto tokens_of = [&](TextRange range) {
    return TokenRange{static_cast<int>(std::ranges::upper_bound(ends, range.begin) - ends.begin()),
                      static_cast<int>(std::ranges::lower_bound(ends, range.end) - ends.begin()) + 1};
  };
  const auto is_free = [&](TokenRange own) {
    return std::ranges::none_of(hypothesis.slots,
                                [&](TokenRange other) { return other.first < own.end && own.first < other.end; });
  };
  std::vector<std::size_t> lacking;
  for (std::size_t i = 0; i < sentence.slots.size(); ++i) {
    const Slot& slot = sentence.slots[i];
    if (slot.reading != Slot::Reading::as_written) continue;
    const bool is_number = slot.kind == Slot::Kind::number;
    const std::vector<TextRange> places = is_number ? find_number(text, slot.text) : find_words(text, slot.text);
    const auto place = std::ranges::find_if(places, is_free, tokens_of);
    if (place == places.end() || (is_number && places.size() > find_number(sentence.text, slot.text).size())) {
      lacking.push_back(i);
    } else {
      hypothesis.slots[i] = tokens_of(*place);
    }
  }
  std::erase_if(lacking, [&](std::size_t i) {
    const Slot& slot = sentence.slots[i];
    if (slot.kind != Slot::Kind::number || !find_number(text, slot.text).empty()) return false;
    const TokenRange word = find_numeral(slot, segmenter, hypothesis);
    if (word.first == word.end || word.first < std::ssize(sentence.prefix_tokens) || !is_free(word)) return false;
    std::fill(hypothesis.tokens.begin() + word.first, hypothesis.tokens.begin() + word.end, "");
    hypothesis.tokens[word.first] = ' ' + slot.text;
    hypothesis.text = segmenter.join(hypothesis.tokens);
    hypothesis.slots[i] = word;
    return true;
  });
  return lacking;
}

bool has_own_word(const TextHypothesis& hypothesis) {
  for (int token = 0; token < std::ssize(hypothesis.tokens); ++token) {
    const auto holds_it = [&](TokenRange slot) { return slot.first <= token && token < slot.end; };
    if (find_letter(hypothesis.tokens[token]) != std::string::npos && std::ranges::none_of(hypothesis.slots, holds_it))
      return true;
  }
  return false;
}

// A stand-in in an odd place can make a model write nothing else. Returns whether there was one to hide.
bool hide_stand_ins(Sentence& sentence) {
  const auto can_hide = [](const Slot& slot) { return slot.kind != Slot::Kind::term; };
  if (!std::ranges::all_of(sentence.slots, can_hide) || sentence.slots.empty()) return false;
  for (const Slot& slot : std::exchange(sentence.slots, {})) sentence.hide(slot.range());
  sentence.hypotheses.clear();
  return true;
}

}  // namespace

void add_slots(std::span<const Span> spans, std::span<const TermMatch> terms, Sentence& sentence) {
  using enum Slot::Reading;
  for (const Span& span : joined_spans(spans, sentence.text)) {
    if (!reads_as_word(span, sentence.text)) {
      sentence.hidden.push_back(span);
    } else {
      const bool is_number = span.kind == SpanKind::number;
      sentence.slots.push_back({span.range(), is_number ? Slot::Kind::number : Slot::Kind::span,
                                is_number ? as_written : stand_in, std::string(span.of(sentence.text))});
    }
  }
  for (const TermMatch& term : terms) {
    if (is_term_here(term, sentence.spelling))
      sentence.slots.push_back(
          {term.range(), Slot::Kind::term, as_written, std::string(term.target), term.spelling != Spelling::exact});
  }
  std::ranges::sort(sentence.slots, {}, &Slot::begin);
}

void set_prefix(std::string prefix, Sentence& sentence) {
  sentence.prefix = std::move(prefix);
  std::string rest = sentence.prefix;
  std::erase_if(sentence.slots, [&](const Slot& slot) {
    const std::vector<TextRange> places =
        slot.kind == Slot::Kind::number ? find_number(rest, slot.text) : find_words(rest, slot.text);
    if (!places.empty()) rest.replace(places[0].begin, places[0].end - places[0].begin, " ");
    return !places.empty();
  });
}

bool settle_slots(Sentence& sentence, const Segmenter& target_segmenter, bool is_last_try) {
  const auto is_as_written = [](const Slot& slot) { return slot.reading == Slot::Reading::as_written; };
  if (sentence.hypotheses.empty()) return true;
  if (!has_own_word(sentence.hypotheses[0]) && hide_stand_ins(sentence)) return false;
  if (std::ranges::none_of(sentence.slots, is_as_written)) return true;
  const std::vector<std::size_t> lacking = locate_slots(sentence, target_segmenter, sentence.hypotheses[0]);
  for (std::size_t i = 0; !lacking.empty() && i < sentence.slots.size(); ++i) {
    if (is_as_written(sentence.slots[i]) && (is_last_try || std::ranges::count(lacking, i) > 0))
      sentence.slots[i].reading = Slot::Reading::stand_in;
  }
  std::vector<TextHypothesis> found = std::exchange(sentence.hypotheses, {});
  for (std::size_t i = 0; lacking.empty() && i < found.size(); ++i) {
    if (i == 0 || locate_slots(sentence, target_segmenter, found[i]).empty())
      sentence.hypotheses.push_back(std::move(found[i]));
  }
  return lacking.empty();
}

}  // namespace nmt
