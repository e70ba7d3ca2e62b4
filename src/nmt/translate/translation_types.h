#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nmt/document/glossary.h"
#include "nmt/document/protected_spans.h"
#include "nmt/document/sentence_splitter.h"
#include "nmt/text/tokenized_text.h"
#include "nmt/translate/notices.h"
#include "nmt/translate/phrase_table.h"
#include "nmt/translate/translator_options.h"

// What goes into a translator, and what comes out.
namespace nmt {

// A call's options with the tools that they ask for. Translator::prepare makes it, and copies share the tools.
struct PreparedCall {
  CallOptions options;

  // Each tool may be null.
  std::shared_ptr<const SentenceSplitter> splitter;
  std::shared_ptr<const SpanFinder> protection;
  std::shared_ptr<const Glossary> glossary;
  std::shared_ptr<const PhraseTable> phrases;

  bool has_own_placeholders =
      false;  // The model has learnt placeholders such as ｟URL｠, and only -protect makes spans of them.
  bool has_attention = true;  // Every model has an attention weight for each source token.
  bool removes_loops = false;
  std::vector<WordId> tags;           // The model reads these after each source.
  int part_tokens = kMaxInputTokens;  // A sentence that is too long is cut into parts of at most this length.

  // A protected placeholder is copied as it is written, since its escapes could spell markup.
  [[nodiscard]] bool fills_placeholders(TextRules rules) const {
    return rules >= TextRules::v3 && (!protection || has_own_placeholders);
  }
  // A document's line is raw text, in which the signs of labels and placeholders may stand alone.
  [[nodiscard]] bool reads_documents() const { return splitter || protection || options.cuts_at_line_ends; }
};

struct TextRequest {
  std::string text;
  std::string prefix;       // The translation begins with this.
  Glossary terms;           // These terms beat those of the call's glossary.
  std::int64_t number = 0;  // Requests of the same text and number get the same samples.
  bool is_copied = false;
  std::string reason_to_copy;  // A text that is copied gets this as a notice, unless it is empty.
};

// The tokens from `first` up to `end`.
struct TokenRange {
  int first = 0;
  int end = 0;
};

struct TextHypothesis {
  std::string text;
  double score = 0;  // See Hypothesis::score. A line has the sum over its sentences.
  // The confidence is the geometric mean of the tokens' probabilities. A line has that of its least sure sentence.
  double confidence = 1;
  std::vector<std::string> tokens;
  std::vector<std::vector<float>> attention;   // [tokens][source tokens], if any option needs it
  std::vector<std::pair<int, int>> alignment;  // [target words] (source word, target word), if it was asked for
  bool truncated = false;                      // The hypothesis reached its length limit, and had to end.
  bool was_empty = false;         // The model's own choice spelled nothing, so this is its best with some text.
  std::vector<TokenRange> slots;  // These tokens spell each of its sentence's slots.

  // Counts in the translation of one more part of its text.
  void add(const TextHypothesis& part) {
    score += part.score;
    confidence = std::min(confidence, part.confidence);
    tokens.insert(tokens.end(), part.tokens.begin(), part.tokens.end());
    truncated = truncated || part.truncated;
    was_empty = was_empty || part.was_empty;
  }
};

struct TextTranslation {
  // The tokens are those of all sentences, without their spans, and the uncut length is the longest sentence's.
  TokenizedText source;
  TokenizedText reference;
  std::vector<TextHypothesis> hypotheses;  // The best comes first. An empty source has none.
  std::optional<double> reference_score;   // A score needs a reference, and a source that is not empty.
  std::vector<Notice> notices;
  int matched_terms = 0;

  template <typename... Args>
  void note(NoticeKind kind, fmt::format_string<Args...> format, Args&&... args) {
    notices.push_back({kind, fmt::format(format, std::forward<Args>(args)...)});
  }

  template <typename... Args>
  void note_once(NoticeKind kind, fmt::format_string<Args...> format, Args&&... args) {
    if (!has(kind)) note(kind, format, std::forward<Args>(args)...);
  }
  [[nodiscard]] bool has(NoticeKind kind) const { return std::ranges::count(notices, kind, &Notice::kind) > 0; }

  // A reference's tokens include its EOS, as its score does.
  [[nodiscard]] std::ptrdiff_t scored_tokens() const { return reference_score ? std::ssize(reference.ids) + 1 : 0; }

  // An empty source stands in every output as one empty hypothesis.
  [[nodiscard]] const std::vector<TextHypothesis>& shown_hypotheses() const {
    static const std::vector<TextHypothesis> empty(1);
    return hypotheses.empty() ? empty : hypotheses;
  }
  [[nodiscard]] const TextHypothesis& best() const { return shown_hypotheses().front(); }
};

}  // namespace nmt
