#include "nmt/nmt.h"

#include "nmt/base/errors.h"
#include "nmt/base/log_sinks.h"
#include "nmt/translate/translator.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

// The settings become flags, so that they are checked as in every other front end.
template <class Value>
Texts as_flag(const Value& value) {
  return {fmt::format("{}", value)};
}

LoadOptions load_options_of(const std::string& path, const LoadSettings& settings) {
  Texts models{path};
  models.insert(models.end(), settings.ensemble.begin(), settings.ensemble.end());
  TranslatorFlags::Named flags{{"threads", as_flag(settings.threads)},
                               {"gpuid", as_flag(settings.gpuid)},
                               {"backend", as_flag(settings.backend)},
                               {"shortlist", as_flag(settings.shortlist)}};
  if (!settings.precision.empty()) flags.emplace_back("precision", as_flag(settings.precision));
  if (!settings.target_subdict.empty()) flags.emplace_back("target_subdict", as_flag(settings.target_subdict));
  LoadOptions options = TranslatorFlags(flags).load;
  options.models = std::move(models);
  return options;
}

CallOptions call_options_of(const TranslateSettings& settings) {
  TranslatorFlags::Named flags{
      {"tgt_lang", as_flag(settings.tgt_lang)},       {"max_sent_length", as_flag(settings.max_sent_length)},
      {"batch_size", as_flag(settings.batch_size)},   {"src_lang", as_flag(settings.src_lang)},
      {"protect_pattern", settings.protect_patterns}, {"html", as_flag(settings.html)}};
  if (settings.beam_size != TranslateSettings().beam_size) flags.emplace_back("beam_size", as_flag(settings.beam_size));
  if (settings.mbr) flags.emplace_back("mbr", as_flag(*settings.mbr));
  if (settings.split_sentences) flags.emplace_back("split_sentences", as_flag(*settings.split_sentences));
  if (settings.protect) flags.emplace_back("protect", as_flag(*settings.protect));
  return TranslatorFlags(flags).call;
}

}  // namespace

struct __attribute__((visibility("hidden"))) TranslationModel::State {
  explicit State(LoadOptions options) : translator(std::move(options), log) { translator.load(translator.prepare({})); }

  // A large glossary takes longer to build than a sentence to translate, so the last one is kept.
  const Glossary& glossary_of(const std::map<std::string, std::string>& wanted) {
    if (wanted == targets) return glossary;
    std::vector<Term> terms;
    for (const auto& [source, target] : wanted) repair_utf8(terms.emplace_back(Term{source, target}).target);
    glossary = Glossary(terms);
    targets = wanted;
    return glossary;
  }

  NullSink sink;
  Log log{sink};
  Translator translator;
  std::map<std::string, std::string> targets;
  Glossary glossary;
};

TranslationModel::TranslationModel(const std::string& path, const LoadSettings& settings)
    : state_(std::make_unique<State>(load_options_of(path, settings))) {}

TranslationModel::~TranslationModel() = default;
TranslationModel::TranslationModel(TranslationModel&&) noexcept = default;
TranslationModel& TranslationModel::operator=(TranslationModel&&) noexcept = default;

const std::vector<std::string>& TranslationModel::files() const { return state_->translator.options().models; }

std::vector<Translation> TranslationModel::translate(const std::vector<std::string>& lines,
                                                     const TranslateSettings& settings) {
  const PreparedCall call = state_->translator.prepare(call_options_of(settings));
  const Glossary& terms = state_->glossary_of(settings.glossary);
  std::vector<TextRequest> requests;
  for (const std::string& line : lines)
    requests.push_back({.text = line, .terms = terms, .number = std::ssize(requests) + 1});

  std::vector<Translation> translations;
  for (const TextTranslation& result : state_->translator.translate(std::move(requests), call)) {
    const TextHypothesis& best = result.best();
    translations.push_back({best.text, best.score, best.truncated, {}, best.confidence});
    for (const Notice& notice : result.notices) {
      // The later kinds depend on what the model writes, and must not cost a caller its other lines.
      if (settings.strict && notice.kind <= NoticeKind::unmet_constraint)
        throw Error("line {}: {}", translations.size(), notice.text);
      translations.back().notices.push_back({std::string(notice.name()), notice.text});
    }
  }
  return translations;
}

}  // namespace nmt
