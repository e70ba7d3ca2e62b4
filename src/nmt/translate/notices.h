#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace nmt {

struct CallOptions;
struct TextTranslation;

enum class NoticeKind : std::uint8_t {
  // Part of the request was not honoured.
  cut,               // A reference, or a sentence that has no place to cut it into parts, was past kMaxInputTokens.
  untranslated,      // A line had too many spans, and was copied.
  unmet_constraint,  // A term, a prefix or their labels were left out.
  lost_placeholder,
  invented_span,  // The model wrote what would pass for a protected span, and that was removed.

  // The best hypothesis reached its length limit.
  truncated,

  // The translation is whole, but doubtful.
  unknown_tokens,
  unknown_labels,
  unknown_output,  // The model wrote <unk>.
  long_source,     // A sentence is far longer than those of training, or was translated in parts.
  loop,            // The model repeated itself, and the repeats were removed.
  copied_word,     // A word was protected, since the model cannot spell it.
  was_empty,       // The model's own choice spelled nothing, and was replaced.
  empty,
};

// What a user should know about one translation. A front end chooses only how to show it.
struct Notice {
  NoticeKind kind = NoticeKind::cut;
  std::string text;
  bool is_about_reference = false;

  // Returns the kind as users see it, which is the enumerator's name.
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] bool denies_request() const { return kind < NoticeKind::truncated; }
};

// Adds the notices that a finished translation shows by itself. `longest_source` is the model's in training, or 0 if
// that is unknown.
void add_final_notices(TextTranslation& translation, const CallOptions& options, int longest_source);

}  // namespace nmt
