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
};

enum class SpanKind : std::uint8_t {
  opening_tag,
  closing_tag,
  empty_tag,    // Comments, declarations and whole scripts count as such too.
  placeholder,  // URLs and e-mail addresses count as such too.
  user_pattern,
  entity,  // An entity is a span only in a text that has a tag.
  unspellable,
};

// A part of a line that must come through translation as it is.
struct Span : TextRange {
  SpanKind kind = SpanKind::placeholder;

  [[nodiscard]] bool is_tag() const { return kind <= SpanKind::empty_tag; }
};

// Returns the name of a tag in lower case, which is empty for a comment or a declaration.
[[nodiscard]] std::string tag_name(std::string_view tag);
// Whether HTML starts a new line at this tag, so that no sentence runs across it.
[[nodiscard]] bool is_block_tag(std::string_view tag);

// Finds markup, URLs, e-mail addresses, format placeholders and the user's patterns. Each search takes linear time.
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
