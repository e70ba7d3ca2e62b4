#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "nmt/search/ensemble.h"
#include "nmt/translate/source_line.h"
#include "nmt/translate/translation_types.h"

namespace nmt {

// All are called on the thread that asked for the translations.
struct BatchHooks {
  std::function<void(const Batch&)> before;  // It comes ahead of the search only if the batches run in turn.
  std::function<void(const Batch&, double search_seconds)> after;
  std::function<void()> poll;  // It comes between that thread's own batches, and may throw to end the call.
};

// Turns strings into translations, with one model or an ensemble. Use it from one thread at a time.
class TextTranslator {
 public:
  // The models share a back end and their vocabularies, and must outlive it.
  explicit TextTranslator(const std::vector<Model*>& models, profiler::Profiler* profiler = nullptr);
  explicit TextTranslator(const std::vector<std::unique_ptr<Model>>& models, profiler::Profiler* profiler = nullptr);

  // Returns a translation for each request, in order. If there are references, it also scores one for each request. It
  // sorts the sentences into batches of similar length.
  [[nodiscard]] std::vector<TextTranslation> translate(std::span<const TextRequest> requests,
                                                       const TranslationOptions& options,
                                                       std::span<const std::string> references = {},
                                                       const BatchHooks& hooks = {});
  [[nodiscard]] std::vector<TextTranslation> translate(std::span<const std::string> sources,
                                                       const TranslationOptions& options,
                                                       std::span<const std::string> references = {},
                                                       const BatchHooks& hooks = {});
  // Translates one batch of a corpus that is already encoded. The texts have no labels.
  [[nodiscard]] std::vector<TextTranslation> translate(const Batch& batch, const TranslationOptions& options);

  // Both take the memory for this much work at once, so that no batch within it has to.
  void reserve(std::span<const TextRequest> requests, const TranslationOptions& options,
               std::span<const std::string> references = {});
  void reserve(const Capacity& capacity, const SearchOptions& options);
  // Takes the memory that any work at all needs, which is mostly that of the packed weights.
  void reserve_one_word(const TranslationOptions& options);
  // Takes the memory for a full batch of long sentences in every lane.
  void reserve_lanes(const TranslationOptions& options);
  // Takes the memory for the largest batches that any text can give, with terms too.
  void reserve_for_any_text(const TranslationOptions& options);

 private:
  struct Work;

  [[nodiscard]] Work prepare(std::span<const TextRequest> requests, const TranslationOptions& options,
                             std::span<const std::string> references);
  void reserve(const Work& work, const TranslationOptions& options);
  [[nodiscard]] std::size_t lanes_for(const std::vector<Batch>& batches, const TranslationOptions& options) const;
  void search_all(const Work& work, const TranslationOptions& options, const BatchHooks& hooks);
  void score_all(Work& work, const BatchHooks& hooks);
  // In both, each example's `line` is its index in `sentences`.
  void search(Ensemble& ensemble, const Batch& batch, const TranslationOptions& options,
              const std::vector<Sentence*>& sentences);
  void replace_empty(const Batch& batch, const TranslationOptions& options, const std::vector<Sentence*>& sentences);

  const Vocabularies& vocabularies_;
  kernels::Backend& backend_;
  profiler::Profiler* profiler_;
  LinePreparer preparer_;
  std::vector<std::unique_ptr<Ensemble>> lanes_;  // Each lane of the back end has its own buffers.
};

}  // namespace nmt
