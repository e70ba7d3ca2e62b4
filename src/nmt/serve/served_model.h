#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "nmt/serve/serve_options.h"
#include "nmt/translate/translator.h"

namespace nmt {

// What a request may choose about its translation. Requests of one style share batches.
struct RequestStyle {
  bool is_document = false;  // A document is split, unless the model has word features or is a word list's.
  bool is_html = false;
  bool with_attention = false;
  int n_best = 1;

  bool operator==(const RequestStyle&) const = default;
};

// One pair of languages that the server offers, with a model that has all the memory that it will need. The pairs of a
// model share it. One thread may prepare requests while another translates.
class ServedModel {
 public:
  // `index` is the model's place in -model.
  ServedModel(std::shared_ptr<Translator> translator, const ServeOptions& options, std::size_t index,
              const Languages& languages);

  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] const std::string& source_language() const { return languages_.source; }
  [[nodiscard]] const std::string& target_language() const { return languages_.target; }
  [[nodiscard]] const std::string& file() const { return translator_->options().models[0]; }
  [[nodiscard]] const Vocabularies& vocabularies() const { return translator_->vocabularies(); }
  [[nodiscard]] const CallOptions& call_options() const { return call_options_; }
  [[nodiscard]] const SearchOptions& search() const { return call_options_.search; }

  // Throws if the model cannot translate those texts in that style.
  [[nodiscard]] PreparedCall prepare(std::span<const TextRequest> texts, const RequestStyle& style);
  [[nodiscard]] std::vector<TextTranslation> translate(std::vector<TextRequest> texts, const PreparedCall& call) {
    return translator_->translate(std::move(texts), call);
  }

 private:
  std::shared_ptr<Translator> translator_;
  std::size_t index_;
  CallOptions call_options_;
  Languages languages_;
};

using ServedModels = std::deque<ServedModel>;

// Loads the model at that place in -model, and appends each of its pairs.
void load_served_model(const ServeOptions& options, std::size_t index, ServedModels& models, Log& log);

}  // namespace nmt
