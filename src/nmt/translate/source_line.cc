#include "nmt/translate/source_line.h"

#include <algorithm>
#include <cctype>

#include "kernels/random.h"
#include "nmt/base/numbers.h"
#include "nmt/document/line_cutting.h"
#include "nmt/text/token_survey.h"
#include "nmt/text/tokenizer.h"
#include "nmt/text/word_features.h"
#include "nmt/translate/line_terms.h"
#include "nmt/translate/slots.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// Returns the spans or the terms that begin in a range, with their offsets counted from its start.
template <class Part>
std::vector<Part> parts_in(TextRange range, const std::vector<Part>& parts) {
  std::vector<Part> inside(std::ranges::lower_bound(parts, range.begin, {}, &Part::begin),
                           std::ranges::lower_bound(parts, range.end, {}, &Part::begin));
  for (TextRange& part : inside) part = {part.begin - range.begin, std::min(part.end, range.end) - range.begin};
  return inside;
}

// The model never sees a placeholder's value, and its name is no word of the text. A tag may hold one whole.
template <class Part>
void drop_in_placeholders(std::string_view text, std::vector<Part>& parts) {
  std::optional<Placeholder> next = find_placeholder(text);
  std::erase_if(parts, [&](const Part& part) {
    while (next && next->end <= part.begin) next = find_placeholder(text, next->end);
    return next && (std::is_same_v<Part, Span> ? next->begin <= part.begin : next->begin < part.end);
  });
}

// Returns in order the parts of a line that must reach the model in one piece.
std::vector<TextRange> ranges_to_keep_whole(std::string_view text, std::span<const TermMatch> terms,
                                            bool with_placeholders) {
  std::vector<TextRange> ranges(terms.begin(), terms.end());
  if (!with_placeholders) return ranges;
  for_each_placeholder(text, [&](const Placeholder& one) { ranges.push_back({one.begin, one.end}); });
  std::ranges::sort(ranges, {}, &TextRange::begin);
  return ranges;
}

// A symbol such as <sep>, which the model has as one piece, is part of its language. A pair of tags is markup even so.
bool is_symbol(std::string_view text, const Vocabularies& vocabularies) {
  return vocabularies.source_segmenter.subwords && text.starts_with('<') && !text.starts_with("</") &&
         vocabularies.source.has(text) && !vocabularies.source.has("</" + std::string(text.substr(1)));
}

// Such a tag is left out of the translation, so it may hold nothing but a name, as <2de> and <2zh_Hant> do.
bool names_language(std::string_view word) {
  const auto is_in_name = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '-' || byte == '_'; };
  return word.starts_with("<2") && word.ends_with('>') && find_letter(word) == 2 &&
         std::ranges::all_of(word.substr(2, word.size() - 3), is_in_name);
}

// Returns the tags such as <2de> that begin a line, with their spaces.
std::string_view leading_tags(std::string_view line, const Vocabularies& vocabularies) {
  std::size_t end = 0;
  for (std::size_t space = 0; (space = line.find(' ', end)) != std::string_view::npos; end = space + 1) {
    const std::string_view word = line.substr(end, space - end);
    if (!names_language(word) && !is_symbol(word, vocabularies)) break;
  }
  return line.substr(0, end);
}

std::vector<Span> marked_spans(std::string_view text, const Vocabularies& vocabularies, const PreparedCall& call) {
  std::vector<Span> spans = call.protection ? call.protection->find(text) : std::vector<Span>();
  if (call.has_own_placeholders) drop_in_placeholders(text, spans);
  std::erase_if(spans, [&](const Span& span) { return is_symbol(span.of(text), vocabularies); });
  return spans;
}

// Returns the words of a term's target or of a prefix.
std::string forced_words(std::string_view text, const Vocabularies& vocabularies, TextTranslation& translation) {
  if (vocabularies.feature_count(1) == 0 || text.find(kLabelSeparator) == std::string_view::npos)
    return std::string(text);
  translation.note(NoticeKind::unmet_constraint, "the labels of '{}' are left out, since the model chooses labels",
                   shown_token(text));
  return without_labels(text);
}

void note_spans(std::string_view text, std::span<const Span> spans, SourceLine& line) {
  for (const Span& span : spans) {
    if (span.kind != SpanKind::number) line.own_spans.emplace(span.of(text));
    if (span.kind == SpanKind::unspellable && find_letter(span.of(text)) != std::string_view::npos)
      line.translation.note_once(NoticeKind::copied_word, "'{}' has letters that the model lacks",
                                 shown_token(span.of(text)));
  }
}

}  // namespace

void check_input(std::string_view text, int side, const Vocabularies& vocabularies, const PreparedCall& call) {
  if (vocabularies.has_features() || (call.has_own_placeholders && !call.reads_documents()))
    check_sentence(text, vocabularies.feature_count(side), vocabularies.rules);
}

// A line while it is being cut up.
struct LinePreparer::Line : SourceLine {
  const TextRequest& request;
  const PreparedCall& call;
  std::vector<Span> spans;
  std::vector<TermMatch> terms;
  std::vector<TextRange> whole;
  std::size_t end = 0;  // The sentences so far end at this byte.
};

const SourceAlphabet& LinePreparer::alphabet() { return alphabet_ ? *alphabet_ : alphabet_.emplace(vocabularies_); }

std::vector<Span> LinePreparer::spans_of(std::string_view text, const PreparedCall& call) {
  return alphabet().add_unspellable(text, marked_spans(text, vocabularies_, call),
                                    ranges_to_keep_whole(text, {}, call.has_own_placeholders));
}

SourceLine LinePreparer::prepare(const TextRequest& request, const PreparedCall& call) {
  Line line{{vocabularies_.feature_count(0) > 0 ? without_labels(request.text) : request.text}, request, call};
  if (call.reads_documents() && !request.is_copied) line.tags = leading_tags(line.text, vocabularies_);
  const std::string& text = line.text.erase(0, line.tags.size());
  TextTranslation& translation = line.translation;
  translation.source.text = normalise(request.text, vocabularies_.rules);
  line.is_copied_if_unread = (call.protection || request.is_copied) && !text.empty();

  line.spans = marked_spans(text, vocabularies_, call);
  line.terms = find_terms(text, request.terms, call.glossary.get(), line.spans, translation);
  if (vocabularies_.rules >= TextRules::v3) drop_in_placeholders(text, line.terms);
  line.whole = ranges_to_keep_whole(text, line.terms, call.fills_placeholders(vocabularies_.rules));
  if (call.protection) line.spans = alphabet().add_unspellable(text, line.spans, line.whole);
  const bool has_too_many = std::ssize(line.spans) > kMaxSpansInLine;
  if (has_too_many) {
    translation.note(NoticeKind::untranslated,
                     "the line is past the limit of {} protected spans in a line, and is copied as it is",
                     with_commas(kMaxSpansInLine));
  }
  if (!request.reason_to_copy.empty()) translation.note(NoticeKind::untranslated, "{}", request.reason_to_copy);
  if (has_too_many || request.is_copied) {
    line.spacing = text;
    return std::move(static_cast<SourceLine&>(line));
  }
  note_spans(text, line.spans, line);

  for (TextRange range : call.reads_documents() ? cut_line(text, line.spans, line.whole, call.splitter.get())
                                                : std::vector<TextRange>{{0, text.size()}}) {
    if (call.protection) {
      range.begin = past_markers(text, range, line.spans, line.whole);
      const TextRange label = label_of(text, range, line.spans);
      if (label.begin < label.end && parts_in(label, line.terms).empty())
        range.begin = text.find_first_not_of(' ', label.end);
    }
    add_sentence(range, /*is_part=*/false, /*is_unfinished=*/false, line);
  }
  line.spacing = text.substr(line.end);
  add_prefix(request.prefix, line);
  for (std::uint64_t number = 0; Sentence & sentence : line.sentences) {
    // MBR must give a sentence the same answer wherever it stands.
    if (call.options.search.returns_samples())
      sentence.constraints.sample_key = kernels::hash_counters({static_cast<std::uint64_t>(request.number), ++number});
    translation.matched_terms += static_cast<int>(std::ranges::count(sentence.slots, Slot::Kind::term, &Slot::kind));
    if (!sentence.source.ids.empty()) encoder_.encode(sentence, call);
  }
  return std::move(static_cast<SourceLine&>(line));
}

// The sentence gets the tokens of its text without the spans, which tell whether it has to be cut.
Sentence LinePreparer::make_sentence(TextRange range, const Line& line) {
  Sentence sentence{.spacing = std::string(TextRange{line.end, range.begin}.of(line.text)),
                    .begin = range.begin,
                    .text = std::string(range.of(line.text))};
  const std::vector<Span> spans = parts_in(range, line.spans);
  if (line.call.protection) {
    std::vector<Span> untouched = spans;
    for_each_placeholder(sentence.text, [&](const Placeholder& one) { untouched.push_back({{one.begin, one.end}}); });
    std::ranges::sort(untouched, {}, &Span::begin);
    sentence.spelling = find_plain_spelling(sentence.text, untouched, alphabet());
  } else {
    sentence.spelling.first_word = std::min(find_letter(sentence.text), sentence.text.size());
  }
  add_slots(spans, parts_in(range, line.terms), sentence);
  const std::string words = mask(sentence.text, spans, sentence.spelling.edits).text;
  // Only a sentence with a term, or with a letter outside its spans, has anything to translate.
  const bool copies_signs = line.call.protection || (line.call.splitter && !line.sentences.empty());
  if (copies_signs && find_letter(words) == std::string::npos &&
      std::ranges::count(sentence.slots, Slot::Kind::term, &Slot::kind) == 0)
    return sentence;

  if (vocabularies_.feature_count(0) > 0) {
    const std::vector<std::string_view> tokens = split_words(line.request.text);
    const bool is_whole = range.begin == 0 && range.end == line.text.size();
    const std::size_t first =
        std::min(split_words(std::string_view(line.text).substr(0, range.begin)).size(), tokens.size());
    sentence.labelled = is_whole ? line.request.text
                                 : join_words(Words(tokens).subspan(
                                       first, std::min(split_words(sentence.text).size(), tokens.size() - first)));
  }
  sentence.source = tokenize_source(sentence.labelled.empty() ? words : sentence.labelled, vocabularies_);
  return sentence;
}

void LinePreparer::add_sentence(TextRange range, bool is_part, bool is_unfinished, Line& line) {
  const PreparedCall& call = line.call;
  Sentence sentence = make_sentence(range, line);
  // A line that is not split is read whole for as long as memory allows, as in OpenNMT.
  const std::size_t most_tokens = is_part || call.splitter ? call.part_tokens : kMaxInputTokens;
  const bool is_too_long = sentence.source.uncut_length + sentence.slots.size() > most_tokens ||
                           std::ssize(sentence.slots) > kMaxTerms || std::ssize(sentence.hidden) > kMaxSpansInSentence;
  if (is_too_long && !sentence.source.ids.empty()) {
    const bool only_at_spaces = !vocabularies_.source_segmenter.cuts_words() || vocabularies_.has_features();
    if (const auto halves = halves_of(line.text, range, line.spans, line.whole, only_at_spaces)) {
      line.translation.note_once(NoticeKind::long_source, "a sentence of {} tokens was translated in parts",
                                 sentence.source.uncut_length + sentence.slots.size());
      add_sentence((*halves)[0], /*is_part=*/true, /*is_unfinished=*/true, line);
      add_sentence((*halves)[1], /*is_part=*/true, is_unfinished, line);
      return;
    }
  }
  if (std::ssize(sentence.slots) > kMaxTerms) {
    line.translation.note(NoticeKind::untranslated, "a word has over {} terms and spans, and is copied as it is",
                          kMaxTerms);
    sentence.source = {};
  }
  for (Slot& slot : sentence.slots) {
    if (slot.kind == Slot::Kind::term) slot.text = forced_words(slot.text, vocabularies_, line.translation);
    // OpenNMT's constraints are forced into the search. Each sample must have every slot, which few would as written.
    if (slot.kind == Slot::Kind::term && (call.options.lexical_constraints || vocabularies_.has_features())) {
      slot.reading = Slot::Reading::forced;
    } else if (call.options.search.returns_samples()) {
      slot.reading = Slot::Reading::stand_in;
    }
  }
  if (call.fills_placeholders(vocabularies_.rules)) sentence.values = PlaceholderValues(sentence.text);
  constexpr std::size_t kLongestPhrase = 2;
  const bool is_phrase = call.protection && sentence.source.ids.size() <= kLongestPhrase &&
                         is_word_character(last_character(sentence.text));
  sentence.tags = line.tags;
  sentence.is_unfinished = is_unfinished || is_phrase;
  line.end = range.end;
  line.sentences.push_back(std::move(sentence));
}

// The prefix's sentences go to the line's, one each, and the last takes all that are left. Tags come from the source
// alone.
void LinePreparer::add_prefix(const std::string& prefix, Line& line) const {
  if (is_blank(prefix)) return;
  std::vector<Sentence*> sentences;
  for (Sentence& sentence : line.sentences) {
    if (!sentence.source.ids.empty()) sentences.push_back(&sentence);
  }
  if (sentences.empty())
    return line.translation.note(NoticeKind::unmet_constraint,
                                 "there is nothing to translate, so the prefix is left out");

  std::vector<Span> tags =
      std::ranges::any_of(line.spans, &Span::is_tag) ? line.call.protection->find(prefix) : std::vector<Span>();
  std::erase_if(tags, [](const Span& span) { return !span.is_tag(); });
  const std::string text = mask(prefix, tags).text;
  std::vector<TextRange> ranges = cut_line(text, {}, {}, line.call.splitter.get());
  if (ranges.size() > sentences.size()) ranges[sentences.size() - 1].end = ranges.back().end;
  for (std::size_t i = 0; i < std::min(ranges.size(), sentences.size()); ++i) {
    if (!is_blank(sentences[i]->spacing)) ranges[i].begin = past_markers(text, ranges[i], {}, {});
    set_prefix(forced_words(ranges[i].of(text), vocabularies_, line.translation), *sentences[i]);
    if (tokenize_target_words(sentences[i]->prefix, vocabularies_).uncut_length > kMaxInputTokens)
      line.translation.note(NoticeKind::unmet_constraint, "the model reads only {} tokens of the prefix",
                            kMaxInputTokens);
  }
}

}  // namespace nmt
