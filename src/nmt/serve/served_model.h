#pragma once

#include <memory>
#include <string>

#include "nmt/serve/serve_options.h"
#include "nmt/translate/translator.h"

namespace nmt {

// Keeps each < from beginning a tag.
void escape_brackets(std::string& text);

// What a request may choose about its translation. Requests of one style share batches.
struct RequestStyle {
  bool is_document = false;  // Its texts are split into sentences, unless the model has word features.
  bool is_html = false;
  bool with_attention = false;
  int n_best = 1;

  bool operator==(const RequestStyle&) const = default;
};

// One of the server's models, with all the memory that it will need. Any thread may call what is const.
class ServedModel {
 public:
  // `index` is its place in -model.
  ServedModel(const ServeOptions& options, std::size_t index, Log& log);

  [[nodiscard]] const std::string& source_language() const { return source_language_; }
  [[nodiscard]] const std::string& target_language() const { return target_language_; }
  [[nodiscard]] const Vocabularies& vocabularies() const { return translator_->vocabularies(); }
  [[nodiscard]] const SearchOptions& search() const { return search_; }

  // Throws if the model cannot translate that text in that style.
  void check(const TextRequest& text, const RequestStyle& style) const;
  [[nodiscard]] std::vector<TextTranslation> translate(std::span<const TextRequest> texts, const RequestStyle& style);

 private:
  void adopt(const RequestStyle& style, TranslationOptions& options) const;

  std::string source_language_;
  std::string target_language_;
  SearchOptions search_;
  bool protects_text_;
  bool detokenizes_;
  std::shared_ptr<const SentenceSplitter> splitter_;
  std::shared_ptr<const SpanFinder> protection_ = std::make_shared<SpanFinder>(Texts{});
  std::unique_ptr<Translator> translator_;
  TranslationOptions styled_;  // Each batch changes these in place, so only `translate` may read them.
};

}  // namespace nmt
