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

// The flags rename the languages of a model that has one pair, and choose among those of a model that has several.
std::vector<Languages> offered_pairs(const ModelLanguages& own, const ServeOptions& options, std::size_t index) {
  std::vector<Languages> pairs = own.pairs();
  if (!options.target_languages.empty()) {
    const std::string& wanted = options.target_languages[index];
    const std::string target = own.has_tags() ? own.find_target(wanted).value_or("") : wanted;
    const std::string& source = own.source_for(target);
    if (own.has_tags()) std::erase_if(pairs, [&](const Languages& pair) { return pair.target != target; });
    if (pairs.empty()) pairs.push_back({source});
    for (Languages& pair : pairs) pair.target = target;
  }
  for (Languages& pair : pairs)
    pair.source = options.source_languages.empty() ? pair.source : options.source_languages[index];
  return distinct_pairs(pairs);
}

}  // namespace

ServedModel::ServedModel(std::shared_ptr<Translator> translator, const ServeOptions& options, std::size_t index,
                         const Languages& languages)
    : translator_(std::move(translator)),
      index_(index),
      call_options_(options.call),
      languages_{languages.source.empty() ? "src" : languages.source,
                 languages.target.empty() ? "tgt" : languages.target} {
  call_options_.source_language = languages.source;
  if (translator_->languages().has_tags()) call_options_.target_language = languages.target;
  if (!options.glossaries.empty()) call_options_.glossary = options.glossaries[index];
}

// Each language has its own search, and the widest takes the memory for all.
void load_served_model(const ServeOptions& options, std::size_t index, ServedModels& models, Log& log) {
  const std::string& path = options.load.models[index];
  const auto translator = std::make_shared<Translator>(one_model_of(options.load, index), log);
  std::vector<PreparedCall> calls;
  for (const Languages& pair : offered_pairs(translator->languages(), options, index)) {
    const ServedModel& model = models.emplace_back(translator, options, index, pair);
    if (pair.source.empty() || pair.target.empty()) {
      log.warning("{} does not know its languages, so clients must ask for {} to {}. -src_lang and -tgt_lang name them",
                  path, model.source_language(), model.target_language());
    }
    try {
      calls.push_back(translator->prepare(model.call_options()));
    } catch (const UsageError& error) {
      throw UsageError("{}: {}", path, error.what());
    }
  }
  const auto width_of = [](const PreparedCall& call) { return call.options.search.width(); };
  translator->load(std::ranges::max(calls, {}, width_of), {.covers_any_text = true});
}

PreparedCall ServedModel::prepare(std::span<const TextRequest> texts, const RequestStyle& style) {
  CallOptions options = call_options_;
  const bool is_raw = style.is_document && !vocabularies().has_features();
  options.detokenize_output = options.detokenize_output && !is_raw;
  if (is_raw) {
    options.cuts_at_line_ends = true;
    options.split_sentences = options.split_sentences.value_or(!vocabularies().is_word_list);
  } else if (!reads_plain_text(vocabularies()) || options.detokenize_output) {
    // OpenNMT's clients send such a model one tokenised sentence at a time.
    options.split_sentences = options.protect = false;
    options.protect_patterns.clear();
  }
  options.html = style.is_html;
  options.output_attention = style.with_attention;
  options.search.n_best = style.n_best;

  PreparedCall call = translator_->prepare(std::move(options));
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
