#include "nmt/nmt.h"

#include "nmt/base/errors.h"
#include "nmt/base/log_sinks.h"
#include "nmt/translate/translator.h"

namespace nmt {

struct __attribute__((visibility("hidden"))) TranslationModel::State {
  State(const std::string& path, DeviceOptions device) {
    const ModelFiles files({path}, log);
    files.adopt_stored_precision(device);
    translator = std::make_unique<Translator>(files, device, options, Translator::Memory::on_demand, log);
    options.in_turn = translator->runs_in_turn();
  }

  // Each tool is built again only when its settings change.
  const TranslationOptions& options_for(const TranslateSettings& settings) {
    options.search.beam_size = settings.beam_size;
    if (settings.split_sentences != last.split_sentences)
      options.splitter =
          settings.split_sentences ? std::make_shared<SentenceSplitter>(translator->source_language()) : nullptr;
    last.split_sentences = settings.split_sentences;
    if (settings.protect != last.protect || settings.protect_patterns != last.protect_patterns) {
      const bool protects = settings.protect || !settings.protect_patterns.empty();
      options.protection = protects ? std::make_shared<SpanFinder>(settings.protect_patterns) : nullptr;
      last.protect = settings.protect;
      last.protect_patterns = settings.protect_patterns;
    }
    if (settings.glossary != last.glossary) {
      std::vector<Term> terms;
      for (const auto& [source, target] : settings.glossary) terms.push_back({source, target});
      options.glossary = terms.empty() ? nullptr : std::make_shared<Glossary>(std::move(terms));
      last.glossary = settings.glossary;
    }
    return options;
  }

  NullSink sink;
  Log log{sink};
  std::unique_ptr<Translator> translator;
  TranslationOptions options{.refuses_past_limits = true};
  TranslateSettings last;
};

TranslationModel::TranslationModel(const std::string& path, const LoadSettings& settings) {
  if (settings.threads < 0 || settings.threads > kMaxThreads) throw Error("threads must be from 0 to {}", kMaxThreads);
  if (settings.gpuid < 0) throw Error("gpuid must be 0 or more");
  state_ = std::make_unique<State>(
      path, DeviceOptions{.precision = kernels::Precision::fp32, .threads = settings.threads, .gpuid = settings.gpuid});
}

TranslationModel::~TranslationModel() = default;
TranslationModel::TranslationModel(TranslationModel&&) noexcept = default;
TranslationModel& TranslationModel::operator=(TranslationModel&&) noexcept = default;

std::vector<Translation> TranslationModel::translate(const std::vector<std::string>& sentences, int beam_size) {
  return translate(sentences, TranslateSettings{.beam_size = beam_size});
}

std::vector<Translation> TranslationModel::translate(const std::vector<std::string>& lines,
                                                     const TranslateSettings& settings) {
  if (settings.beam_size < 1 || settings.beam_size > kMaxBeamSize)
    throw Error("beam_size must be from 1 to {}", kMaxBeamSize);
  const TranslationOptions& options = state_->options_for(settings);
  std::vector<Translation> translations;
  for (const TextTranslation& result : state_->translator->text().translate(lines, options)) {
    translations.push_back({result.best().text, result.best().score});
  }
  return translations;
}

}  // namespace nmt
