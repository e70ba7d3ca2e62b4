#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "nmt/translate/model_loading.h"

namespace nmt {

// Models that are loaded on a back end of their own, for a caller that translates with them again and again.
class Translator {
 public:
  enum class Memory : std::uint8_t { on_demand, for_any_text };

  // It plans for translations with these options. A profiler must outlive it.
  Translator(const ModelFiles& files, DeviceOptions device, TranslationOptions options, Memory memory, Log& log,
             profiler::Profiler* profiler = nullptr);

  [[nodiscard]] const Vocabularies& vocabularies() const { return models_[0]->vocabularies(); }
  // See ModelFiles for these two.
  [[nodiscard]] const std::string& source_language() const { return source_language_; }
  [[nodiscard]] bool attends_to_tokens() const { return attends_to_tokens_; }
  [[nodiscard]] kernels::Backend& backend() const { return *backend_; }
  // Returns the value that TranslationOptions::in_turn should have.
  [[nodiscard]] bool runs_in_turn() const { return in_turn_; }
  [[nodiscard]] TextTranslator& text() const { return *text_; }

 private:
  std::string source_language_;
  bool attends_to_tokens_;
  std::unique_ptr<kernels::Backend> backend_;
  bool in_turn_;
  std::vector<std::unique_ptr<Model>> models_;
  std::unique_ptr<TextTranslator> text_;
};

}  // namespace nmt
