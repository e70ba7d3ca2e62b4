#include "nmt/serve/served_model.h"

#include "nmt/base/errors.h"
#include "nmt/unicode/characters.h"

namespace nmt {

void escape_brackets(std::string& text) {
  for (std::size_t at = 0; (at = text.find('<', at)) != std::string::npos;) text.replace(at, 1, "&lt;");
}

ServedModel::ServedModel(const ServeOptions& options, std::size_t index, Log& log)
    : protects_text_(options.translation.protect), detokenizes_(options.translation.detokenize_output) {
  TranslatorOptions translation = options.translation;
  const std::string& path = options.models[index];
  ModelFiles files({path}, log, translation.search.uses_shortlist);
  source_language_ = options.source_languages.empty() ? files.language(0) : options.source_languages[index];
  target_language_ = options.target_languages.empty() ? files.language(1) : options.target_languages[index];
  splitter_ = std::make_shared<SentenceSplitter>(source_language_);
  if (source_language_.empty() || target_language_.empty()) {
    if (source_language_.empty()) source_language_ = "src";
    if (target_language_.empty()) target_language_ = "tgt";
    log.warning("{} does not know its languages, so clients must ask for {} to {}. -src_lang and -tgt_lang name them",
                path, source_language_, target_language_);
  }
  if (!files.attends_to_tokens() && (protects_text_ || translation.replace_unk || translation.search.needs_attention()))
    throw UsageError("{} is a pdbrnn model, which cannot serve -protect, -replace_unk or -coverage_norm", path);
  if (protects_text_ && files.vocabularies().has_features())
    throw UsageError("{} has word features, so it takes no raw text for -protect", path);

  if (!options.glossaries.empty()) translation.glossary_file = options.glossaries[index];
  load_text_tools(translation, files.vocabularies(), source_language_, log);
  load_target_subdict(translation, files, log);
  DeviceOptions device = options.device;
  if (options.takes_stored_precision) files.adopt_stored_precision(device);
  translator_ = std::make_unique<Translator>(files, device, translation, Translator::Memory::for_any_text, log);
  search_ = translation.search;
  styled_ = static_cast<const TranslationOptions&>(translation);
  styled_.in_turn = translator_->runs_in_turn();
}

void ServedModel::adopt(const RequestStyle& style, TranslationOptions& options) const {
  const bool is_raw = style.is_document && !vocabularies().has_features();
  options.splitter = is_raw ? splitter_ : nullptr;
  options.protection = style.is_html || (is_raw && protects_text_) ? protection_ : nullptr;
  options.detokenize_output = detokenizes_ && !is_raw;
  options.search.keeps_attention = style.with_attention;
  options.search.n_best = style.n_best;
}

void ServedModel::check(const TextRequest& text, const RequestStyle& style) const {
  if ((style.is_html || style.with_attention) && !translator_->attends_to_tokens())
    throw Error("this pdbrnn model has no attention weight for each source word, which html and withAttn need");
  if (style.is_html && vocabularies().has_features()) throw Error("this model has word features, so it takes no html");
  if (style.is_document && vocabularies().has_features() &&
      without_spaces(text.text).find_first_of("\n\r") != std::string_view::npos)
    throw Error("this model has word features, so each q must be one line. Send a list of the sentences");
  TranslationOptions options;
  adopt(style, options);
  check_input(text.text, 0, vocabularies(), options);
}

std::vector<TextTranslation> ServedModel::translate(std::span<const TextRequest> texts, const RequestStyle& style) {
  adopt(style, styled_);
  std::vector<TextTranslation> translations = translator_->text().translate(texts, styled_);
  for (std::size_t i = 0; style.is_html && i < texts.size(); ++i) {
    // A line without spans comes back as the model wrote it.
    if (!protection_->find(texts[i].text).empty()) continue;
    for (TextHypothesis& hypothesis : translations[i].hypotheses) escape_brackets(hypothesis.text);
  }
  return translations;
}

}  // namespace nmt
