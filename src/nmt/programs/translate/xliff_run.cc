#include "nmt/programs/translate/xliff_run.h"

#include "nmt/unicode/language_names.h"

namespace nmt {

// The source language is not checked, since converters write en-US for any file whose language they do not know.
CallOptions XliffRun::fit(CallOptions options, const ModelLanguages& languages) {
  if (options.target_language.empty() && !file_.target_language().empty() && is_language_tag(file_.target_language())) {
    try {
      options.target_language = languages.find_target(file_.target_language()).value_or("");
    } catch (const UsageError&) {
      throw UsageError("{} is to be in {}, which the model does not write. To fill it even so, name one with -tgt_lang",
                       file_.name(), file_.target_language());
    }
  }
  language_ = options.target_language.empty() ? languages.find_target("").value_or("") : options.target_language;
  std::ranges::replace(language_, '_', '-');
  if (file_.needs_language() && (language_.empty() || !is_language_tag(language_)))
    throw UsageError("{} has no trgLang, which XLIFF 2 needs for its targets. Name it with -tgt_lang", file_.name());
  return options;
}

void XliffRun::add(const std::vector<TextTranslation>& translations) {
  for (const TextTranslation& one : translations)
    translations_.push_back({one.best().text, one.best().confidence, one.has(NoticeKind::untranslated)});
}

}  // namespace nmt
