#include "nmt/document/protected_spans.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>

#include "nmt/base/errors.h"
#include "nmt/base/strings.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

constexpr std::string_view kTag =
    R"re(</?[\pL_][\pL\pN_:.-]*(?:\s(?:=\s*"[^"]*"|=\s*'[^']*'|[^<>])*)?/?>|</?\d+/?>|<[!?][A-Za-z][^<>]*>)re";

// Each is a pattern of its own, so that one which never closes is scanned for only once.
constexpr std::array<std::string_view, 4> kOpaqueMarkup{R"re((?s)<!--.*?-->)re", R"re((?s)<!\[CDATA\[.*?\]\]>)re",
                                                        R"re((?is)<script\b[^<>]*>.*?</script>)re",
                                                        R"re((?is)<style\b[^<>]*>.*?</style>)re"};

constexpr std::string_view kEntity = R"re(&#?\w+;)re";

// A URL may hold brackets in pairs, and leaves the punctuation at its end to the sentence.
constexpr std::string_view kUrl =
    R"re(\b(?:[A-Za-z][A-Za-z0-9+]*://|mailto:|www\.))re"
    R"re((?:[^\s\pZ<>"()\p{Pi}\p{Pf}\x{3001}-\x{3011}\x{FF01}-\x{FF1F}]|\([^\s<>"()]*\))*)re"
    R"re((?:[^\s\pZ<>"()\p{Pi}\p{Pf}\x{3001}-\x{3011}\x{FF01}-\x{FF1F}.,;:!?'\]\x{2026}]|\([^\s<>"()]*\)))re";

constexpr std::string_view kEmailAddress =
    R"re([\w\p{Latin}\p{Cyrillic}\p{Greek}][\w\p{Latin}\p{Cyrillic}\p{Greek}.%+'-]*)re"
    R"re(@[\w\p{Latin}\p{Cyrillic}\p{Greek}-]+(?:\.[\w\p{Latin}\p{Cyrillic}\p{Greek}-]+)+)re";

// printf's flag of a space is left out, or "50% off" would hold a placeholder.
constexpr std::string_view kPlaceholder =
    R"re(%%|%(?:\d+\$|\(\w+\))?[-+0#]*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh?|ll?|I32|I64|[Lzjt])?[diuoxXfFeEgGcCsSpqrv@]|%[1-9]\d?)re"
    R"re(|\{\{\{[^{}]*\}\}\}|\{\{[^{}]*\}\}|\{%[^{}]*%\}|[$%#]?\{[\pL\pN_.\[\]$-]*(?:[:!,][^{}]*)?\})re"
    R"re(|\x{FF5F}[^\s\x{FF60}]*\x{FF60})re";

constexpr std::string_view kBlockTags =
    " address article aside blockquote body br button caption dd details div dl dt figcaption figure footer form h1 h2 "
    "h3 h4 h5 h6 head header hr html legend li main nav ol option p pre section summary table tbody td tfoot th thead "
    "title tr ul ";

// Whether a match is the middle of a text such as 50%off.
bool is_percentage(std::string_view text, TextRange match) {
  return text[match.begin] == '%' && has_category(last_character(text.substr(0, match.begin)), "N") &&
         has_category(first_character(text.substr(match.end)), "L");
}

SpanKind kind_of_tag(std::string_view tag) {
  if (tag.starts_with("</")) return SpanKind::closing_tag;
  return tag.ends_with("/>") || tag_name(tag).empty() ? SpanKind::empty_tag : SpanKind::opening_tag;
}

}  // namespace

std::string tag_name(std::string_view tag) {
  tag.remove_prefix(tag.starts_with("</") ? 2 : 1);
  return lower_ascii(tag.substr(0, tag.find_first_of(" \t\r\n/>!?")));
}

bool is_block_tag(std::string_view tag) { return is_listed(tag_name(tag), kBlockTags); }

struct SpanFinder::Pattern {
  Pattern(std::string_view source, SpanKind span_kind) : expression(std::string(source), RE2::Quiet), kind(span_kind) {
    if (!expression.ok()) throw UsageError("-protect_pattern '{}': {}", source, expression.error());
    // Such a pattern would match between any two characters, or cut one in two.
    if (RE2::FullMatch("", expression) || source.find("\\C") != std::string_view::npos)
      throw UsageError("-protect_pattern '{}' can match less than one character", source);
  }

  [[nodiscard]] std::optional<Span> next(std::string_view text, std::size_t from) const {
    re2::StringPiece match;
    for (; from < text.size() &&
           expression.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, &match, 1);
         from = match.data() - text.data() + 1) {
      // The spaces at a match's ends belong to the sentence.
      const std::string_view found = without_spaces({match.data(), match.size()});
      if (found.empty()) continue;
      const auto begin = static_cast<std::size_t>(found.data() - text.data());
      if (kind == SpanKind::placeholder && is_percentage(text, {begin, begin + found.size()})) continue;
      return Span{{begin, begin + found.size()}, kind == SpanKind::opening_tag ? kind_of_tag(found) : kind};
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
  add(kTag, SpanKind::opening_tag);
  for (const std::string_view pattern : kOpaqueMarkup) add(pattern, SpanKind::empty_tag);
  for (const std::string_view pattern : {kUrl, kEmailAddress, kPlaceholder}) add(pattern, SpanKind::placeholder);
  for (const std::string& pattern : user_patterns) add(pattern, SpanKind::user_pattern);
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
  // Tokenisers write quotes and ampersands as entities, and a model of such text has learnt them.
  if (std::ranges::none_of(spans, &Span::is_tag) && std::ssize(spans) <= kMaxSpansInLine)
    std::erase_if(spans, [](const Span& span) { return span.kind == SpanKind::entity; });
  return spans;
}

}  // namespace nmt
