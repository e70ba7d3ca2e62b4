#pragma once

#include <fmt/format.h>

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

  // Each tool may be null. A line that is split or has spans gets neither attention nor an alignment.
  std::shared_ptr<const SentenceSplitter> splitter;
  std::shared_ptr<const SpanFinder> protection;
  std::shared_ptr<const Glossary> glossary;
  std::shared_ptr<const PhraseTable> phrases;

  // A protected placeholder is copied as it is written, since its escapes could spell markup.
  [[nodiscard]] bool fills_placeholders(TextRules rules) const { return rules >= TextRules::v3 && !protection; }
  // A document's line is raw text, in which the signs of labels and placeholders may stand alone.
  [[nodiscard]] bool reads_documents() const { return splitter || protection; }
};

struct TextRequest {
  std::string text;
  std::string prefix;       // The translation begins with this.
  Glossary terms;           // These terms beat those of the call's glossary.
  std::int64_t number = 0;  // Requests of the same text and number get the same samples.
};

// The tokens from `first` up to `end`.
struct TokenRange {
  int first = 0;
  int end = 0;
};

struct TextHypothesis {
  std::string text;
  double score = 0;  // See Hypothesis::score. A line has the sum over its sentences.
  std::vector<std::string> tokens;
  std::vector<std::vector<float>> attention;   // [tokens][source tokens], if any option needs it
  std::vector<std::pair<int, int>> alignment;  // [target words] (source word, target word), if it was asked for
  bool truncated = false;                      // The hypothesis reached its length limit, and had to end.
  bool was_empty = false;  // The model's own choice spelled nothing, so this is its best with some text.
  std::vector<TokenRange> terms;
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
