#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>
#include "nmt/translate/ensemble.h"
#include "nmt/translate/phrase_table.h"
#include "nmt/translate/tokenized_text.h"

namespace nmt {

struct TranslationOptions {
  SearchOptions search;
  int batch_size = 30;
  bool replace_unk = false;  // Each <unk> becomes the most attended source token, or that token's entry in `phrases`.
  PhraseTable phrases;
  bool aligns = false;
  bool cuts_long_inputs = true;  // Otherwise an input past kMaxInputTokens is an error.
  bool in_turn = false;          // Batches run one after another, which a trace needs and which saves memory.
};

struct TextHypothesis {
  std::string text;
  double score = 0;  // See Hypothesis::score.
  std::vector<std::string> tokens;
  std::vector<std::vector<float>> attention;   // [tokens][source tokens], if any option needs it
  std::vector<std::pair<int, int>> alignment;  // [target words] (source word, target word), if it was asked for
  bool truncated = false;                      // The hypothesis reached max_sent_length, and had to end.
  bool was_empty = false;  // The model's own choice spelled nothing, so this is its best with some text.
};

struct TextTranslation {
  TokenizedText source;
  TokenizedText reference;
  std::vector<TextHypothesis> hypotheses;  // The best comes first. An empty source has none.
  std::optional<double> reference_score;   // A score needs a reference, and a source that is not empty.

  // Returns an empty hypothesis if there is none.
  [[nodiscard]] const TextHypothesis& best() const {
    static const TextHypothesis none;
    return hypotheses.empty() ? none : hypotheses.front();
  }
};

// Both are called for each batch, on the thread that asked for the translations.
struct BatchHooks {
  std::function<void(const Batch&)> before;  // It comes ahead of the search only if the batches run in turn.
  std::function<void(const Batch&, double search_seconds)> after;
};

// Turns strings into translations, with one model or an ensemble. Use it from one thread at a time.
class TextTranslator {
 public:
  // The models share a back end and their vocabularies, and must outlive it.
  explicit TextTranslator(const std::vector<Model*>& models, profiler::Profiler* profiler = nullptr);
  explicit TextTranslator(const std::vector<std::unique_ptr<Model>>& models, profiler::Profiler* profiler = nullptr);

  // Returns a translation for each source, in order. If there are references, it also scores one for each source. It
  // sorts the sources into batches of similar length.
  [[nodiscard]] std::vector<TextTranslation> translate(std::span<const std::string> sources,
                                                       const TranslationOptions& options,
                                                       std::span<const std::string> references = {},
                                                       const BatchHooks& hooks = {});
  // Translates one batch of a corpus that is already encoded.
  [[nodiscard]] std::vector<TextTranslation> translate(const Batch& batch, const TranslationOptions& options);

  // Both take the memory for this much work at once, so that no batch within it has to.
  void reserve(std::span<const std::string> sources, const TranslationOptions& options,
               std::span<const std::string> references = {});
  void reserve(const Capacity& capacity, const SearchOptions& options) { lanes_[0]->reserve(capacity, options); }
  // Takes the memory for a full batch of long sentences in every lane.
  void reserve_lanes(const TranslationOptions& options);

 private:
  [[nodiscard]] std::vector<TextTranslation> tokenize(std::span<const std::string> sources,
                                                      const TranslationOptions& options,
                                                      std::span<const std::string> references) const;
  // Returns the batches in which to translate, once it has room for them.
  std::vector<Batch> plan(const std::vector<TextTranslation>& translations, const TranslationOptions& options,
                          bool scores_references);
  [[nodiscard]] std::size_t lanes_for(const std::vector<Batch>& batches, const TranslationOptions& options) const;
  void replace_empty(Ensemble& ensemble, const Batch& batch, const TranslationOptions& options,
                     std::vector<TextTranslation>& translations);
  // Each example's `line` is its index in `translations`.
  void search(Ensemble& ensemble, const Batch& batch, const TranslationOptions& options,
              std::vector<TextTranslation>& translations);
  [[nodiscard]] TextHypothesis detokenize(Hypothesis hypothesis, const TokenizedText& source,
                                          const TranslationOptions& options) const;

  const Vocabularies& vocabularies_;
  kernels::Backend& backend_;
  profiler::Profiler* profiler_;
  std::vector<std::unique_ptr<Ensemble>> lanes_;  // Each lane of the back end has its own buffers.
};

}  // namespace nmt
