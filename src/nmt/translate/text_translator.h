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

// The hooks are called on the thread that asked for the translations.
struct BatchHooks {
  std::function<void(const Batch&)> before;  // This hook comes ahead of a search only where one batch runs at a time.
  std::function<void(const Batch&, double search_seconds)> after;
  std::function<void()> poll;  // This hook comes between that thread's own batches, and may throw to end the call.
};

// Searches for translations with models that are in memory: a Translator's, or the one that is being trained. Use it
// from one thread at a time.
class TextTranslator {
 public:
  // The models share a back end and their vocabularies, and must outlive the translator.
  explicit TextTranslator(const std::vector<Model*>& models, profiler::Profiler* profiler = nullptr,
                          bool one_batch_at_a_time = false);

  // Returns a translation for each request, in order, and scores a reference for each if there are any. The sentences
  // are sorted into batches of similar length.
  [[nodiscard]] std::vector<TextTranslation> translate(std::span<const TextRequest> requests, const PreparedCall& call,
                                                       std::span<const std::string> references = {},
                                                       const BatchHooks& hooks = {});
  // Translates one batch of a corpus that is already encoded. The results have only hypotheses, without labels.
  [[nodiscard]] std::vector<TextTranslation> translate(const Batch& batch, const SearchOptions& options);

  // Both take the memory for this much work at once, so that no batch within it has to.
  void reserve(std::span<const TextRequest> requests, const PreparedCall& call,
               std::span<const std::string> references = {});
  void reserve(const Capacity& capacity, const SearchOptions& options);
  // Takes the memory that any work at all needs, which is mostly that of the packed weights.
  void reserve_one_word(const PreparedCall& call);
  // Takes the memory for a full batch of long sentences in every lane.
  void reserve_lanes(const CallOptions& options);
  // Takes the memory for the largest batches that any text can give, with terms too.
  void reserve_for_any_text(const CallOptions& options);

 private:
  struct PreparedRequests;

  [[nodiscard]] PreparedRequests prepare(std::span<const TextRequest> requests, const PreparedCall& call,
                                         std::span<const std::string> references);
  void reserve(const PreparedRequests& work, const SearchOptions& search);
  [[nodiscard]] std::size_t lanes_for(const std::vector<Batch>& batches) const;
  void search_all(const PreparedRequests& work, const PreparedCall& call, const BatchHooks& hooks);
  // Searches again, with stand-ins, for the sentences whose best translation lacks a term or a number.
  void search_for_lacking_slots(PreparedRequests& work, const PreparedCall& call, const BatchHooks& hooks,
                                bool is_last_try);
  void score_all(PreparedRequests& work, const BatchHooks& hooks);
  // In both, each example's `line` is its index in `sentences`.
  void search(Ensemble& ensemble, const Batch& batch, const PreparedCall& call,
              const std::vector<Sentence*>& sentences);
  void replace_empty(const Batch& batch, const PreparedCall& call, const std::vector<Sentence*>& sentences);

  const Vocabularies& vocabularies_;
  kernels::Backend& backend_;
  profiler::Profiler* profiler_;
  LinePreparer preparer_;
  bool target_is_unspaced_;
  std::vector<std::unique_ptr<Ensemble>> lanes_;  // Each lane of the back end has its own buffers.
};

}  // namespace nmt
