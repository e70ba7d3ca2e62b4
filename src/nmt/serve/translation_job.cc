#include "nmt/serve/translation_job.h"

#include "nmt/base/numbers.h"
#include "nmt/translate/translation_json.h"
#include "nmt/unicode/characters.h"

namespace nmt {

std::string TextLimits::admit(std::string text) {
  constexpr std::size_t kMaxTexts = 1000;
  if (++texts_ > kMaxTexts) throw HttpError(413, "the request is past the limit of {} texts", with_commas(kMaxTexts));
  characters_ += character_count(text);
  if (characters_ > max_characters_)
    throw HttpError(413, "the request is past the limit of {} characters", with_commas(max_characters_));
  return text;
}

Glossary request_terms(const nlohmann::json& terms) {
  constexpr std::size_t kMaxTermBytes = 200;
  for (const auto& [source, target] : terms.items()) {
    if (target.is_string() && std::max(source.size(), target.get_ref<const std::string&>().size()) > kMaxTermBytes)
      throw HttpError(413, "a term is past the limit of {} bytes", kMaxTermBytes);
  }
  return terms_of(terms);
}

void prepare_calls(TranslationJob& job) {
  const auto [first, second] = job.route;
  if (first != nullptr) job.calls[0] = first->prepare(job.texts, job.style);
  if (second == nullptr) return;
  if (std::ranges::any_of(job.texts, [](const TextRequest& text) { return text.terms.size() > 0; }))
    throw Error("terms need a model of both languages, and this pair goes through {}", first->target_language());
  job.calls[0].options.search.n_best = 1;
  job.calls[1] = second->prepare({}, job.style);
}

std::vector<TextTranslation> translate_as(const TranslationJob& job, std::vector<TextRequest> texts) {
  const auto [first, second] = job.route;
  if (first == nullptr) {
    std::vector<TextTranslation> copies;
    for (TextRequest& text : texts) copies.push_back({.hypotheses = {{std::move(text.text)}}});
    return copies;
  }
  if (second == nullptr) return first->translate(std::move(texts), job.calls[0]);

  const std::vector<TextTranslation> halfway = first->translate(texts, job.calls[0]);
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i].text = halfway[i].best().text;
  std::vector<TextTranslation> translations = second->translate(std::move(texts), job.calls[1]);
  for (std::size_t i = 0; i < halfway.size(); ++i) {
    for (const Notice& notice : halfway[i].notices) translations[i].note_once(notice.kind, "{}", notice.text);
    for (TextHypothesis& one : translations[i].hypotheses)
      one.confidence = std::min(one.confidence, halfway[i].best().confidence);
  }
  return translations;
}

}  // namespace nmt
