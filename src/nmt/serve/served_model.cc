#include "nmt/serve/served_model.h"

#include "nmt/base/errors.h"
#include "nmt/document/html_parser.h"
#include "nmt/text/marks.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

LoadOptions one_model_of(LoadOptions options, std::size_t index) {
  options.models = {options.models[index]};
  return options;
}

}  // namespace

ServedModel::ServedModel(const ServeOptions& options, std::size_t index, Log& log)
    : translator_(one_model_of(options.load, index), log),
      call_options_(options.call),
      source_language_(options.source_languages.empty() ? translator_.language(0) : options.source_languages[index]),
      target_language_(options.target_languages.empty() ? translator_.language(1) : options.target_languages[index]) {
  const std::string& path = options.load.models[index];
  call_options_.source_language = source_language_;
  if (!options.glossaries.empty()) call_options_.glossary = options.glossaries[index];
  if (source_language_.empty() || target_language_.empty()) {
    if (source_language_.empty()) source_language_ = "src";
    if (target_language_.empty()) target_language_ = "tgt";
    log.warning("{} does not know its languages, so clients must ask for {} to {}. -src_lang and -tgt_lang name them",
                path, source_language_, target_language_);
  }
  try {
    translator_.load(translator_.prepare(call_options_), {.covers_any_text = true});
  } catch (const UsageError& error) {
    throw UsageError("{}: {}", path, error.what());
  }
}

PreparedCall ServedModel::prepare(std::span<const TextRequest> texts, const RequestStyle& style) {
  CallOptions options = call_options_;
  const bool is_raw = style.is_document && !vocabularies().has_features();
  options.detokenize_output = options.detokenize_output && !is_raw;
  if (is_raw) {
    options.split_sentences = options.split_sentences.value_or(true);
  } else if (!reads_plain_text(vocabularies()) || options.detokenize_output) {
    // OpenNMT's clients send such a model one tokenised sentence at a time.
    options.split_sentences = options.protect = false;
    options.protect_patterns.clear();
  }
  options.html = style.is_html;
  options.output_attention = style.with_attention;
  options.search.n_best = style.n_best;
  options.search.needs_scores = !style.is_document;

  PreparedCall call = translator_.prepare(std::move(options));
  for (const TextRequest& text : texts) {
    if (style.is_document && vocabularies().has_features() &&
        without_spaces(text.text).find_first_of("\n\r") != std::string_view::npos)
      throw Error("this model has word features, so each q must be one line. Send a list of the sentences");
    check_input(text.text, 0, vocabularies(), call);
    if (style.is_html) (void)parse_html(text.text);
  }
  return call;
}

}  // namespace nmt
