#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace nmt {

constexpr int kMaxSpansInSentence = 256;
constexpr int kMaxSpansInLine = 10'000;

// A run of a text's bytes.
struct TextRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::string_view of(std::string_view text) const { return text.substr(begin, end - begin); }
  // Returns the range alone, of a struct that adds to it.
  [[nodiscard]] TextRange range() const { return {begin, end}; }
};

enum class SpanKind : std::uint8_t {
  opening_tag,  // Markdown's links and emphasis count as tags too.
  closing_tag,
  empty_tag,    // Comments, declarations and whole scripts count as such too.
  placeholder,  // URLs, e-mail addresses and code count as such too.
  user_pattern,
  name,    // A name is that of a file, a host, a variable or an account.
  number,  // A number includes its unit's sign, and a code such as B52 counts as one.
  entity,  // An entity is a span only in a text that has a tag.
  unspellable,
};

// A text from a parser holds each piece of its markup as a number between these noncharacters. Before the number, /
// marks a closing tag, + an opening one, and = what reads as a word. The tags of a pair share a second number, after a
// comma.
constexpr std::string_view kMarkupStart = "\ufdd0";
constexpr std::string_view kMarkupEnd = "\ufdd1";

// A part of a line that must come through translation as it is.
struct Span : TextRange {
  SpanKind kind = SpanKind::placeholder;

  [[nodiscard]] bool is_tag() const { return kind <= SpanKind::empty_tag; }
};

// Returns what the two tags of a pair share, which is empty for a comment or a declaration.
[[nodiscard]] std::string tag_name(std::string_view tag);
// Whether a new line starts at this tag, so that no sentence runs across it.
[[nodiscard]] bool is_block_tag(std::string_view tag);

// Whether a placeholder has neither a number nor a name, as %s and {} have not.
[[nodiscard]] bool takes_next_value(std::string_view span);

// Finds markup, addresses, placeholders, names, numbers and the user's patterns. Each search takes linear time.
class SpanFinder {
 public:
  // Throws a UsageError for a pattern that is not in RE2's syntax.
  explicit SpanFinder(const std::vector<std::string>& user_patterns = {});

  // Returns the spans in order. Of two that overlap the earlier wins, and then the longer. The search stops once
  // it has passed kMaxSpansInLine.
  [[nodiscard]] std::vector<Span> find(std::string_view text) const;

 private:
  struct Pattern;

  std::vector<std::shared_ptr<const Pattern>> patterns_;
};

}  // namespace nmt
