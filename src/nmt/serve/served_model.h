#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "nmt/serve/serve_options.h"
#include "nmt/translate/translator.h"

namespace nmt {

// What a request may choose about its translation. Requests of one style share batches.
struct RequestStyle {
  bool is_document = false;  // A document gets no score, and is split unless the model has word features.
  bool is_html = false;
  bool with_attention = false;
  int n_best = 1;

  bool operator==(const RequestStyle&) const = default;
};

// One of the server's models, with all the memory that it will need. One thread may prepare requests while another
// translates.
class ServedModel {
 public:
  // `index` is the model's place in -model.
  ServedModel(const ServeOptions& options, std::size_t index, Log& log);

  [[nodiscard]] const std::string& source_language() const { return source_language_; }
  [[nodiscard]] const std::string& target_language() const { return target_language_; }
  [[nodiscard]] const std::string& file() const { return translator_.options().models[0]; }
  [[nodiscard]] const Vocabularies& vocabularies() const { return translator_.vocabularies(); }
  [[nodiscard]] const SearchOptions& search() const { return call_options_.search; }

  // Throws if the model cannot translate those texts in that style.
  [[nodiscard]] PreparedCall prepare(std::span<const TextRequest> texts, const RequestStyle& style);
  [[nodiscard]] std::vector<TextTranslation> translate(std::vector<TextRequest> texts, const PreparedCall& call) {
    return translator_.translate(std::move(texts), call);
  }

 private:
  Translator translator_;
  CallOptions call_options_;
  std::string source_language_;
  std::string target_language_;
};

using ServedModels = std::deque<ServedModel>;

}  // namespace nmt
