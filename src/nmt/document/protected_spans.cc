#include "nmt/document/protected_spans.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "nmt/base/errors.h"
#include "nmt/base/strings.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// A tag's name may have any letter. RE2 takes milliseconds to compile \pL, so the patterns take all but ASCII for one.
constexpr std::string_view kTag =
    R"re(</?[A-Za-z_\x{C0}-\x{D7FF}][\w:.\x{C0}-\x{D7FF}-]*(?:\s(?:=\s*"[^"]*"|=\s*'[^']*'|[^<>])*)?/?>)re"
    R"re(|</?\d+/?>|<[!?][A-Za-z][^<>]*>|\x{FDD0}[+/]?\d+(?:,\d+)?\x{FDD1})re";

// Each is a pattern of its own, so that one which never closes is scanned for only once. The last three are the halves
// of a tag that is wrapped over two lines, and a line end that is written out or a bar between cells.
constexpr std::array<std::string_view, 8> kOpaqueMarkup{
    R"re((?s)<!--.*?-->)re",
    R"re((?s)<!\[CDATA\[.*?\]\]>)re",
    R"re((?is)<script\b[^<>]*>.*?</script\s*>)re",
    R"re((?is)<style\b[^<>]*>.*?</style\s*>)re",
    R"re((?s)```.*?```)re",
    R"re(<[A-Za-z][\w:-]*(?:\s+[\w:-]+=(?:"[^"]*"|'[^']*'))+\s*$)re",
    R"re(^\s*(?:[\w:-]+=(?:"[^"]*"|'[^']*')\s*)+(?:/?>|$))re",
    R"re(\\r\\n|\\[nt]|\B\|+\B)re"};

// The end of a link finds its opening bracket later, and md2po writes one as ]{1}. The & of a menu's &File is markup
// too.
constexpr std::string_view kMarkdown =
    R"re(\]\([^\s()]*(?:\([^\s()]*\)[^\s()]*)*(?: "[^"]*")?\)|\]\[[\w-]*\]|\]\{\d+\}|\*{1,3}|_{1,2}|~~|\B&\b)re";

constexpr std::string_view kEntity = R"re(&#?\w+;)re";

// A URL may hold brackets in pairs. It leaves to the sentence the punctuation at its end, and any Japanese particle.
constexpr std::string_view kUrl =
    R"re(\b(?:[A-Za-z][A-Za-z0-9+]*://|mailto:|www\.))re"
    R"re((?:[^\s\pZ<>"()\p{Pi}\p{Pf}\x{3001}-\x{3011}\x{3041}-\x{3096}\x{FF01}-\x{FF1F}\x{FDD0}]|\([^\s<>"()\x{FDD0}]*\))*)re"
    R"re((?:[^\s\pZ<>"()\p{Pi}\p{Pf}\x{3001}-\x{3011}\x{3041}-\x{3096}\x{FF01}-\x{FF1F}\x{FDD0}.,;:!?'\]\x{2026}*]|\([^\s<>"()\x{FDD0}]*\)))re";

// The ranges hold the letters of Latin, Greek and Cyrillic.
constexpr std::string_view kEmailAddress =
    R"re([\w\x{C0}-\x{52F}\x{1E00}-\x{1FFF}][\w\x{C0}-\x{52F}\x{1E00}-\x{1FFF}.%+'-]*)re"
    R"re(@[\w\x{C0}-\x{52F}\x{1E00}-\x{1FFF}-]+(?:\.[\w\x{C0}-\x{52F}\x{1E00}-\x{1FFF}-]+)+)re";

// printf's flag of a space is left out, or "50% off" would hold a placeholder.
constexpr std::string_view kPlaceholder =
    R"re(%%|%(?:\d+\$)?#@\w+@|%(?:\d+\$|\(\w+\))?[-+0#]*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh?|ll?|I32|I64|[Lzjt])?[diuoxXfFeEgGcCsSpqrv@]|%[1-9]\d?)re"
    R"re(|\{\{\{[^{}]*\}\}\}|\{\{[^{}]*\}\}|\{%[^{}]*%\}|[$%#]?\{[\w\x{C0}-\x{D7FF}.\[\]$-]*(?:[:!,][^{}]*)?\})re"
    R"re(|\x{FF5F}[^\s\x{FF60}]*\x{FF60}|\x{FDD0}=\d+\x{FDD1}|\B`[^`\s](?:[^`\n]*[^`\s])?`\B)re";

// In turn: a file or a host, a path, an identifier, a variable or an account, and a flag. An abbreviation such as "e.g"
// or "Ph.D" has too few letters around its full stop to be the first.
constexpr std::string_view kName =
    R"re((?:[\w-]+[./])*(?:\w[\w-]+\.[a-z][a-z0-9]{1,4}|\w[\w-]{2,}\.(?:[a-z]|[A-Z][A-Z0-9]{1,3}))\b(?:\.\w+)*(?::\d+)?(?:/(?:[\w/.~%?=&#-]*[\w/])?)?)re"
    R"re(|\B(?:~|\.\.?)?/[\w.-]+/(?:[\w/.-]*[\w/])?|\B(?:~|\.\.?)/[\w.-]*\w|\b[A-Za-z]:\\(?:[\w\\.-]*[\w\\])?)re"
    R"re(|\w*(?:[A-Za-z0-9]_|_[A-Za-z0-9])\w*|\B[$@#][A-Za-z_]\w*|\B--[a-z][\w-]*\w)re";

// A number takes a short unit that touches it, as in 10km. A word with a letter before a digit is a code.
constexpr std::string_view kNumber =
    R"re((?:\B[-+\x{2212}])?[\p{Sc}#]?(?:\B\.)?\p{Nd}+(?:(?:[.,:/'\x{2013}-]|[eE][-+]?)\p{Nd}+)*(?:[%\p{Sc}]|\x{B0}[CF]?|[A-Za-z]{1,3}\b)?)re"
    R"re(|\b(?:[A-Z]+-|\d*[A-Za-z]+)\d[A-Za-z0-9]*(?:[.-]\d[A-Za-z0-9]*)*|\b\d+[A-Z]+\b)re";

constexpr std::string_view kBlockTags =
    " address article aside blockquote body br button caption center dialog fieldset hgroup menu noscript optgroup "
    "select"
    " dd details div dl dt figcaption figure footer form h1 h2 "
    "h3 h4 h5 h6 head header hr html legend li main nav ol option p pre section summary table tbody td tfoot th thead "
    "title tr ul ";

// Whether a match is the middle of a text such as 50%off.
bool is_percentage(std::string_view text, TextRange match) {
  return text[match.begin] == '%' && has_category(last_character(text.substr(0, match.begin)), "N") &&
         has_category(first_character(text.substr(match.end)), "L");
}

// Chinese, Japanese and Korean name months and large numbers with digits, where other languages have words for them. A
// year of an era beside its Western year, as in 昭和3年（1928年）, is one date, which a translation gives once.
bool is_part_of_word(std::string_view text, TextRange number) {
  constexpr std::u32string_view kEndings = U"月월千万萬億亿兆천만억";
  const int next = first_character(text.substr(number.end));
  if (kEndings.find(static_cast<char32_t>(next)) != std::u32string_view::npos) return true;
  if (next != U'年' || character_count(number.of(text)) > 2 ||
      !is_han_or_kana(last_character(text.substr(0, number.begin))))
    return false;
  constexpr std::size_t kNearBytes = 60;
  static const RE2 western_year(R"re(\p{Nd}{3}年)re");
  const std::string_view near = text.substr(number.begin - std::min(number.begin, kNearBytes), 2 * kNearBytes);
  return RE2::PartialMatch(re2::StringPiece(near.data(), near.size()), western_year);
}

// The ending of 21st or 1990s is language, and not a unit.
TextRange without_ending(std::string_view text, TextRange number) {
  const std::string_view written = number.of(text);
  const std::string_view ending = written.substr(written.find_last_of("0123456789") + 1);
  const bool is_language = is_listed(ending, " st nd rd th s e er ern re es te ten ter de ste ") ||
                           is_word_character(first_character(text.substr(number.end)));
  return is_language && ending.size() < written.size() && digit_value(first_character(ending)) < 0 &&
                 find_letter(ending) == 0
             ? TextRange{number.begin, number.end - ending.size()}
             : number;
}

// Whether an identifier's underscores are Markdown's emphasis, as in _a big dog_, unlike those of _private and
// __name__.
bool is_emphasis(std::string_view text, TextRange name) {
  constexpr std::size_t kNearBytes = 500;
  const std::string_view word = name.of(text);
  const std::size_t first = word.find_first_not_of('_');
  const std::size_t last = word.find_last_not_of('_');
  if (word.substr(first, last - first).find_first_of("_./") != std::string_view::npos) return false;
  if (first > 0 && last + 1 < word.size()) return first == 1;
  const std::string_view before =
      text.substr(name.begin - std::min(name.begin, kNearBytes), std::min(name.begin, kNearBytes));
  static const RE2 opens(R"re(\b_+[A-Za-z0-9][^_]*$)re");
  static const RE2 closes(R"re(^[^_]*[^\s_]_+\b)re");
  const std::string_view rest = first > 0 ? text.substr(name.end, kNearBytes) : before;
  return word.find('_') != std::string_view::npos &&
         RE2::PartialMatch(re2::StringPiece(rest.data(), rest.size()), first > 0 ? closes : opens);
}

// Returns nothing for an asterisk that marks no emphasis, as in 2 * 3.
std::optional<SpanKind> kind_of_tag(std::string_view text, TextRange range) {
  using enum SpanKind;
  const std::string_view tag = range.of(text);
  if (tag.starts_with("</") || tag.starts_with(']')) return closing_tag;
  if (tag.starts_with('<')) return tag.ends_with("/>") || tag_name(tag).empty() ? empty_tag : opening_tag;
  if (tag.starts_with(kMarkupStart)) {
    const char sign = tag[kMarkupStart.size()];
    return sign == '+' ? opening_tag : sign == '/' ? closing_tag : empty_tag;
  }
  if (tag == "&")
    return has_category(first_character(text.substr(range.end)), "L") ? std::optional(empty_tag) : std::nullopt;
  const int before = last_character(text.substr(0, range.begin));
  const int after = first_character(text.substr(range.end));
  const bool could_open = after >= 0 && !is_white_space(after) && !is_word_character(before);
  const bool could_close = before >= 0 && !is_white_space(before) && !is_word_character(after);
  if (could_open && (!could_close || has_category(after, "L"))) return opening_tag;
  return could_close ? std::optional(closing_tag) : std::nullopt;
}

// The pattern of names knows only ASCII, so a match takes the rest of the words at its ends.
TextRange with_whole_words(std::string_view text, TextRange range, std::size_t from) {
  while (range.begin > from && is_word_character(last_character(text.substr(0, range.begin))))
    range.begin = start_of_character(text, range.begin - 1);
  while (is_word_character(first_character(text.substr(range.end))))
    range.end += decode_first(text.substr(range.end)).first.size();
  return range;
}

// Makes a tag of the bracket that opens each link.
void add_link_starts(std::string_view text, std::vector<Span>& spans) {
  std::vector<Span> starts;
  std::size_t open = std::string_view::npos;
  std::size_t from = 0;
  for (const Span& span : spans) {
    const std::string_view between = TextRange{std::exchange(from, span.end), span.begin}.of(text);
    if (const std::size_t at = between.rfind('['); at != std::string_view::npos)
      open = span.begin - between.size() + at;
    if (text[span.begin] != ']' || !span.is_tag() || open == std::string_view::npos) continue;
    const bool is_image = open > 0 && text[open - 1] == '!' && between.find("![") != std::string_view::npos;
    starts.push_back({{open - (is_image ? 1 : 0), open + 1}, SpanKind::opening_tag});
    open = std::string_view::npos;
  }
  spans.insert(spans.end(), starts.begin(), starts.end());
  std::ranges::inplace_merge(spans, spans.end() - std::ssize(starts), {}, &Span::begin);
}

}  // namespace

std::string tag_name(std::string_view tag) {
  if (tag.starts_with(kMarkupStart)) return std::string(tag.substr(std::min(tag.find(','), tag.size())));
  if (!tag.starts_with('<')) return tag.starts_with(']') || tag.ends_with('[') ? "[" : std::string(tag);
  tag.remove_prefix(tag.starts_with("</") ? 2 : 1);
  return lower_ascii(tag.substr(0, tag.find_first_of(" \t\r\n/>!?")));
}

bool is_block_tag(std::string_view tag) {
  return tag.starts_with('\\') || tag.starts_with('|') || tag.starts_with("```") ||
         is_listed(tag_name(tag), kBlockTags);
}

bool takes_next_value(std::string_view span) {
  static const RE2 unnamed(R"re(^%[-+#\d.*]*[A-Za-z@]|^\{[:!}])re");
  return RE2::PartialMatch(re2::StringPiece(span.data(), span.size()), unnamed);
}

struct SpanFinder::Pattern {
  // Of the alternatives for a name or a number, the longest match counts.
  static RE2::Options options_for(SpanKind kind) {
    RE2::Options options(RE2::Quiet);
    options.set_longest_match(kind == SpanKind::name || kind == SpanKind::number);
    return options;
  }

  Pattern(std::string_view source, SpanKind span_kind)
      : expression(std::string(source), options_for(span_kind)), kind(span_kind) {
    if (!expression.ok()) throw UsageError("-protect_pattern '{}': {}", source, expression.error());
    // Such a pattern would match between any two characters, or cut one in two.
    if (RE2::FullMatch("", expression) || source.find("\\C") != std::string_view::npos)
      throw UsageError("-protect_pattern '{}' can match less than one character", source);
  }

  [[nodiscard]] std::optional<Span> next(std::string_view text, std::size_t from) const {
    const std::size_t start = from;
    re2::StringPiece match;
    while (from < text.size() &&
           expression.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, &match, 1)) {
      from = match.data() - text.data() + std::max<std::size_t>(match.size(), 1);
      // The spaces at a match's ends belong to the sentence.
      const std::string_view found = without_spaces({match.data(), match.size()});
      const auto begin = static_cast<std::size_t>(found.data() - text.data());
      const TextRange range{begin, begin + found.size()};
      if (found.empty() || (kind == SpanKind::placeholder && is_percentage(text, range)) ||
          (kind == SpanKind::number && is_part_of_word(text, range)) ||
          (kind == SpanKind::name && is_emphasis(text, range)))
        continue;
      if (kind == SpanKind::number) return Span{without_ending(text, range), kind};
      if (kind != SpanKind::opening_tag)
        return Span{kind == SpanKind::name ? with_whole_words(text, range, start) : range, kind};
      if (const std::optional<SpanKind> tag = kind_of_tag(text, range)) return Span{range, *tag};
    }
    return std::nullopt;
  }

  RE2 expression;
  SpanKind kind;
};

SpanFinder::SpanFinder(const std::vector<std::string>& user_patterns) {
  const auto add = [&](std::string_view source, SpanKind kind) {
    patterns_.push_back(std::make_shared<Pattern>(source, kind));
  };
  for (const std::string_view pattern : {kTag, kMarkdown}) add(pattern, SpanKind::opening_tag);
  for (const std::string_view pattern : kOpaqueMarkup) add(pattern, SpanKind::empty_tag);
  for (const std::string_view pattern : {kUrl, kEmailAddress, kPlaceholder}) add(pattern, SpanKind::placeholder);
  for (const std::string& pattern : user_patterns) add(pattern, SpanKind::user_pattern);
  add(kName, SpanKind::name);
  add(kNumber, SpanKind::number);
  add(kEntity, SpanKind::entity);
}

std::vector<Span> SpanFinder::find(std::string_view text) const {
  // Each pattern's next match is kept until a span overtakes it.
  std::vector<std::optional<Span>> upcoming;
  for (const auto& pattern : patterns_) upcoming.push_back(pattern->next(text, 0));
  std::vector<Span> spans;
  while (std::ssize(spans) <= kMaxSpansInLine) {
    const std::optional<Span> first = std::ranges::min(upcoming, {}, [&](const std::optional<Span>& span) {
      return span ? std::pair(span->begin, text.size() - span->end) : std::pair(text.size(), text.size());
    });
    if (!first) break;
    spans.push_back(*first);
    for (std::size_t i = 0; i < patterns_.size(); ++i) {
      std::optional<Span>& span = upcoming[i];
      if (span && span->begin < first->end) span = patterns_[i]->next(text, first->end);
    }
  }
  add_link_starts(text, spans);
  // Tokenisers write quotes and ampersands as entities, and a model of such text has learnt them.
  if (std::ranges::none_of(spans, &Span::is_tag) && std::ssize(spans) <= kMaxSpansInLine)
    std::erase_if(spans, [](const Span& span) { return span.kind == SpanKind::entity; });
  return spans;
}

}  // namespace nmt
