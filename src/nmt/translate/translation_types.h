#pragma once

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
#include "nmt/search/search_options.h"
#include "nmt/text/tokenized_text.h"
#include "nmt/translate/phrase_table.h"

// What goes into a TextTranslator, and what comes out.
namespace nmt {

struct TranslationOptions {
  SearchOptions search;
  int batch_size = 30;
  bool replace_unk = false;  // Each <unk> becomes the most attended source token, or that token's entry in `phrases`.
  PhraseTable phrases;
  bool aligns = false;
  bool detokenize_output = false;    // See undo_tokenization.
  bool refuses_past_limits = false;  // Too many tokens, terms or spans are then an error, and not a warning.
  bool in_turn = false;              // Batches run one after another, which a trace needs and which saves memory.
  bool score_only = false;           // The references are scored, and nothing is searched.

  // Each of these may be null. A line that is split or has spans gets neither attention nor an alignment.
  std::shared_ptr<const SentenceSplitter> splitter;
  std::shared_ptr<const SpanFinder> protection;
  std::shared_ptr<const Glossary> glossary;

  // A protected placeholder is copied as it is written, since its escapes could spell markup.
  [[nodiscard]] bool fills_placeholders(TextRules rules) const { return rules >= TextRules::v3 && !protection; }
  // Such a line is raw text, in which the signs of labels and placeholders may stand alone.
  [[nodiscard]] bool reads_documents() const { return splitter || protection; }
};

struct TextRequest {
  std::string text;
  std::string prefix;       // The translation begins with this.
  Glossary terms;           // They beat those of the options' glossary.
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
  std::vector<std::string> warnings;       // Each tells of a limit that the line passed, or of text that was removed.
  std::string copied_word;                 // The model cannot spell this word, the first of any that were protected.
  int matched_terms = 0;

  // A reference's tokens include its EOS, as its score does.
  [[nodiscard]] std::ptrdiff_t scored_tokens() const { return reference_score ? std::ssize(reference.ids) + 1 : 0; }
  [[nodiscard]] bool was_cut() const { return std::max(source.uncut_length, reference.uncut_length) > kMaxInputTokens; }

  // Returns an empty hypothesis if there is none.
  [[nodiscard]] const TextHypothesis& best() const {
    static const TextHypothesis none;
    return hypotheses.empty() ? none : hypotheses.front();
  }
};

}  // namespace nmt
