#include "nmt/translate/source_line.h"

#include <algorithm>

#include "kernels/random.h"
#include "nmt/base/numbers.h"
#include "nmt/document/line_cutting.h"
#include "nmt/document/text_without_markup.h"
#include "nmt/text/token_survey.h"
#include "nmt/text/tokenizer.h"
#include "nmt/text/word_features.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

std::vector<TokenRole> find_roles(const Vocabularies& vocabularies) {
  const std::vector<std::string>& tokens = vocabularies.target.words();
  const std::optional<Subwords>& subwords = vocabularies.target_segmenter.subwords;
  // Where the pieces mark the ends of words, a term's last piece has ended its word already.
  const bool marks_starts = subwords && std::ranges::none_of(tokens, [](const std::string& piece) {
                              return !piece.starts_with(kSpaceMark) && piece.ends_with(kSpaceMark);
                            });
  std::vector<TokenRole> roles(tokens.size());
  for (std::size_t id = kSpecialCount; id < tokens.size(); ++id) {
    const std::string& token = tokens[id];
    if (marks_starts && (is_word_character(first_character(token)) || subwords->is_byte(token))) {
      roles[id] = TokenRole::continues_word;
    } else if (const int last = last_character(token); last == '.' || last == '!' || last == '?' || last == U'。') {
      roles[id] = TokenRole::ends_sentence;
    }
  }
  return roles;
}

// Tokenises text that a translation must hold, so that the tokens spell exactly that text.
TokenizedText tokenize_forced(const std::string& text, const Vocabularies& vocabularies) {
  TokenizedText forced = tokenize_target_words(text, vocabularies);
  const std::string written = join_words(split_words(text));
  if (forced.text.empty() || vocabularies.target_segmenter.join(forced.tokens) == written) return forced;
  // The text rules or the subword model's have rewritten the text, or it was cut. A token that is no piece is spelled
  // as it is.
  if (forced.ids.empty()) forced.ids = {kUnknown};
  forced.tokens.assign(forced.ids.size(), "");
  forced.tokens[0] = vocabularies.target_segmenter.subwords ? ' ' + written : written;
  return forced;
}

// SentencePiece puts a space before any text, which a script without spaces has only at the start of a sentence.
void drop_leading_space(TokenizedText& term, const Vocabulary& vocabulary) {
  if (!is_unspaced(first_character(term.text)) || !term.tokens[0].starts_with(kSpaceMark)) return;
  const std::string rest = term.tokens[0].substr(kSpaceMark.size());
  if (rest.empty()) {
    term.tokens.erase(term.tokens.begin());
    term.ids.erase(term.ids.begin());
  } else if (vocabulary.has(rest)) {
    term.tokens[0] = rest;
    term.ids[0] = vocabulary.id(rest);
  }
}

// Returns the prefix's own sentences, without the spans, since those come from the source.
std::vector<std::string> cut_prefix(const std::string& prefix, bool line_has_spans, const PreparedCall& call) {
  if (prefix.empty()) return {};
  const std::vector<Span> spans = line_has_spans ? call.protection->find(prefix) : std::vector<Span>();
  const std::string text = mask(prefix, {0, prefix.size()}, spans).text;
  std::vector<std::string> sentences;
  for (const TextRange range : cut_line(text, {}, {}, call.splitter.get())) sentences.emplace_back(range.of(text));
  return sentences;
}

// Returns the spans or the terms that begin in the range.
template <class Part>
std::span<const Part> parts_in(TextRange range, const std::vector<Part>& parts) {
  return {std::ranges::lower_bound(parts, range.begin, {}, &Part::begin),
          std::ranges::lower_bound(parts, range.end, {}, &Part::begin)};
}

// A term may run across tags that only format it, and across no other span.
std::vector<TermMatch> find_terms(const TextRequest& request, std::string_view text, const Glossary* glossary,
                                  const std::vector<Span>& spans, TextTranslation& translation) {
  std::vector<const Glossary*> glossaries;
  if (request.terms.size() > 0) glossaries.push_back(&request.terms);
  if (glossary != nullptr) glossaries.push_back(glossary);
  std::vector<TermMatch> matches = match_terms(text, glossaries);
  if (spans.empty() || glossaries.empty()) return matches;

  const auto broken = std::ranges::find_if(matches, [&](const TermMatch& match) {
    const std::span<const Span> held = parts_in({match.begin, match.end}, spans);
    return !held.empty() && (held[0].begin > match.begin || held[0].end < match.end);
  });
  if (broken != matches.end()) {
    translation.note(NoticeKind::unmet_constraint, "the term '{}' holds a protected span, and is left to the model",
                     shown_token(broken->of(text)));
  }
  constexpr std::string_view kObjectCharacter = "\ufffc";
  const TextWithoutMarkup plain(text, spans, kObjectCharacter, kObjectCharacter);
  matches = match_terms(plain.text(), glossaries);
  for (TermMatch& match : matches) match = {plain.in_line({match.begin, match.end}), match.target};
  return matches;
}

// The model never sees a placeholder's value, and its name is no word of the text.
void drop_terms_in_placeholders(std::string_view text, std::vector<TermMatch>& matches) {
  std::optional<Placeholder> next = find_placeholder(text);
  std::erase_if(matches, [&](const TermMatch& match) {
    while (next && next->end <= match.begin) next = find_placeholder(text, next->end);
    return next && next->begin < match.end;
  });
}

// Returns in order the parts of a line that must reach the model in one sentence.
std::vector<TextRange> ranges_to_keep_whole(std::string_view text, std::span<const TermMatch> terms,
                                            bool with_placeholders) {
  std::vector<TextRange> ranges;
  for (const TermMatch& term : terms) ranges.push_back({term.begin, term.end});
  if (!with_placeholders) return ranges;
  for_each_placeholder(text, [&](const Placeholder& one) { ranges.push_back({one.begin, one.end}); });
  std::ranges::sort(ranges, {}, &TextRange::begin);
  return ranges;
}

// Returns the words of a term's target or of a prefix.
std::string forced_words(std::string_view text, const Vocabularies& vocabularies, TextTranslation& translation) {
  if (vocabularies.feature_count(1) == 0 || text.find(kLabelSeparator) == std::string_view::npos)
    return std::string(text);
  translation.note(NoticeKind::unmet_constraint, "the labels of '{}' are left out, since the model chooses labels",
                   shown_token(text));
  return without_labels(text);
}

void append(const TokenizedText& sentence, TokenizedText& line) {
  line.tokens.insert(line.tokens.end(), sentence.tokens.begin(), sentence.tokens.end());
  line.ids.insert(line.ids.end(), sentence.ids.begin(), sentence.ids.end());
  line.labels.insert(line.labels.end(), sentence.labels.begin(), sentence.labels.end());
  line.uncut_length = std::max(line.uncut_length, sentence.uncut_length);
}

void note_first_copied_word(std::string_view text, std::span<const Span> spans, TextTranslation& translation) {
  const auto word = std::ranges::find_if(spans, [&](const Span& span) {
    return span.kind == SpanKind::unspellable && find_letter(span.of(text)) != std::string_view::npos;
  });
  if (word != spans.end())
    translation.note(NoticeKind::copied_word, "'{}' has letters that the model lacks", shown_token(word->of(text)));
}

}  // namespace

void check_input(std::string_view text, int side, const Vocabularies& vocabularies, const PreparedCall& call) {
  if (!call.reads_documents()) check_sentence(text, vocabularies.feature_count(side), vocabularies.rules);
}

const SourceAlphabet& LinePreparer::alphabet() { return alphabet_ ? *alphabet_ : alphabet_.emplace(vocabularies_); }

SourceLine LinePreparer::prepare(const TextRequest& request, const PreparedCall& call) {
  // Terms are found among the words alone.
  const bool has_labels = vocabularies_.feature_count(0) > 0;
  const std::string text = has_labels ? without_labels(request.text) : request.text;
  SourceLine line;
  TextTranslation& translation = line.translation;
  translation.source.text = normalise(request.text, vocabularies_.rules);
  const bool fills = call.fills_placeholders(vocabularies_.rules);

  std::vector<Span> spans = call.protection ? call.protection->find(text) : std::vector<Span>();
  std::vector<TermMatch> all_matches = find_terms(request, text, call.glossary.get(), spans, translation);
  if (vocabularies_.rules >= TextRules::v3) drop_terms_in_placeholders(text, all_matches);
  const std::vector<TextRange> whole = ranges_to_keep_whole(text, all_matches, fills);
  if (call.protection) spans = alphabet().add_unspellable(text, spans, whole);
  line.has_spans = !spans.empty();
  if (std::ssize(spans) > kMaxSpansInLine) {
    translation.note(NoticeKind::untranslated,
                     "the line is past the limit of {} protected spans in a line, and is copied as it is",
                     with_commas(kMaxSpansInLine));
    line.sentences.push_back({.verbatim = text});
    return line;
  }
  note_first_copied_word(text, spans, translation);

  const std::vector<TextRange> ranges = call.splitter || line.has_spans
                                            ? cut_line(text, spans, whole, call.splitter.get())
                                            : std::vector<TextRange>{{0, text.size()}};
  const std::vector<std::string> prefixes = cut_prefix(request.prefix, line.has_spans, call);
  auto prefix = prefixes.begin();
  std::size_t end = 0;
  for (const TextRange range : ranges) {
    Sentence& sentence = line.sentences.emplace_back(Sentence{std::string(TextRange{end, range.begin}.of(text))});
    end = range.end;
    MaskedText masked = mask(text, range, parts_in(range, spans));
    const std::span<const TermMatch> matches = parts_in(range, all_matches);
    if (std::ssize(masked.spans) > kMaxSpansInSentence) {
      translation.note(NoticeKind::untranslated,
                       "a sentence has {} protected spans, past the limit of {}, and is copied as it is",
                       masked.spans.size(), kMaxSpansInSentence);
    } else if (!line.has_spans || !matches.empty() || find_letter(masked.text) != std::string_view::npos) {
      sentence.source = tokenize_source(has_labels ? request.text : masked.text, vocabularies_);
    }
    if (sentence.source.ids.empty()) {
      if (line.has_spans) sentence.verbatim = range.of(text);
      continue;
    }
    append(sentence.source, translation.source);
    if (fills) sentence.values = PlaceholderValues(range.of(text));
    sentence.spans = std::move(masked.spans);
    locate_spans(masked.text, sentence);
    sentence.constraints.sample_key =
        kernels::hash_counters({static_cast<std::uint64_t>(request.number), line.sentences.size()});
    const std::string own_prefix = prefix == prefixes.end() ? "" : *prefix++;
    set_prefix(own_prefix, sentence, translation);
    add_terms(matches, own_prefix, sentence, translation);
  }
  line.spacing = text.substr(end);
  if (prefix != prefixes.end())
    translation.note(NoticeKind::unmet_constraint,
                     "the prefix has more sentences than there are to translate, and the rest is left out");
  return line;
}

void LinePreparer::set_prefix(const std::string& prefix, Sentence& sentence, TextTranslation& translation) const {
  if (prefix.empty()) return;
  TokenizedText forced = tokenize_forced(forced_words(prefix, vocabularies_, translation), vocabularies_);
  if (forced.uncut_length > kMaxInputTokens)
    translation.note(NoticeKind::unmet_constraint, "the model reads only {} tokens of the prefix", kMaxInputTokens);
  sentence.constraints.prefix = std::move(forced.ids);
  sentence.prefix_tokens = std::move(forced.tokens);
}

void LinePreparer::add_terms(std::span<const TermMatch> matches, const std::string& prefix, Sentence& sentence,
                             TextTranslation& translation) {
  if (matches.empty()) return;
  translation.matched_terms += static_cast<int>(matches.size());
  if (std::ssize(matches) > kMaxTerms) {
    translation.note(NoticeKind::unmet_constraint,
                     "a sentence has {} terms, past the limit of {}, and the rest are left to the model",
                     matches.size(), kMaxTerms);
  }
  std::vector<std::string_view> missing;
  std::vector<Term> targets;
  for (const TermMatch& match : matches.first(std::min<std::size_t>(matches.size(), kMaxTerms))) {
    missing.push_back(match.target);
    if (!prefix.empty()) targets.push_back({std::string(match.target), std::string(match.target)});
  }
  // A target that the prefix holds is met.
  const Glossary by_target(std::move(targets));
  for (const TermMatch& held : match_terms(prefix, std::array{&by_target})) {
    if (const auto met = std::ranges::find(missing, held.target); met != missing.end()) missing.erase(met);
  }

  if (roles_.empty()) roles_ = find_roles(vocabularies_);
  sentence.constraints.roles = roles_;
  for (const std::string_view target : missing) {
    TokenizedText term = tokenize_forced(forced_words(target, vocabularies_, translation), vocabularies_);
    if (term.ids.empty()) continue;
    drop_leading_space(term, vocabularies_.target);
    sentence.constraints.terms.push_back(std::move(term.ids));
    sentence.term_tokens.push_back(std::move(term.tokens));
  }
}

void LinePreparer::locate_spans(const std::string& masked, Sentence& sentence) const {
  const std::size_t all = sentence.source.ids.size();
  std::size_t before = 0;
  for (const TakenSpan& span : sentence.spans) {
    if (before < all)
      before = std::clamp(tokenize_source(masked.substr(0, span.offset), vocabularies_).ids.size(), before, all);
    sentence.span_positions.push_back(static_cast<int>(before));
  }
}

}  // namespace nmt
