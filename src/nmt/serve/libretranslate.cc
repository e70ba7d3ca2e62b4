#include "nmt/serve/libretranslate.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "nmt/base/numbers.h"
#include "nmt/base/system.h"
#include "nmt/text/token_survey.h"
#include "nmt/text/tokenizer.h"
#include "nmt/translate/translation_json.h"
#include "nmt/unicode/characters.h"
#include "nmt/unicode/language_names.h"

namespace nmt::libretranslate {
namespace {

using nlohmann::json;

const json* optional_parameter(const json& parameters, const char* name) {
  const auto found = parameters.find(name);
  return found == parameters.end() || found->is_null() ? nullptr : &*found;
}

const json& parameter(const json& parameters, const char* name) {
  const json* value = optional_parameter(parameters, name);
  if (value == nullptr) throw Error("the request has no {}", name);
  return *value;
}

bool is_html(const json& parameters) {
  const json* value = optional_parameter(parameters, "format");
  const std::string format = value != nullptr ? text_of(*value, "format") : "text";
  if (format != "text" && format != "html") throw Error("format must be text or html");
  return format == "html";
}

std::vector<TextRequest> texts_to_translate(const json& parameters) {
  const json& texts = parameter(parameters, "q");
  const json* terms = optional_parameter(parameters, "terms");
  const Glossary glossary = terms != nullptr ? request_terms(*terms, is_html(parameters)) : Glossary();
  if (!texts.is_array()) return {{.text = text_of(texts, "q"), .terms = glossary}};
  std::vector<TextRequest> requests;
  for (const json& text : texts) requests.push_back({.text = text_of(text, "each q"), .terms = glossary});
  return requests;
}

// Returns the percentage of a text's first words that are one token of the model's source vocabulary.
double familiarity(const ServedModel& model, std::string_view text) {
  constexpr std::size_t kMaxWords = 100;
  constexpr std::size_t kMaxWordBytes = 100;
  Tokenizer tokenizer(model.vocabularies(), 0, /*cuts=*/false);
  std::vector<std::string_view> words = words_and_signs(text);
  std::erase_if(words, [](std::string_view word) {
    return word.size() > kMaxWordBytes || find_letter(word) == std::string_view::npos;
  });
  words.resize(std::min(words.size(), kMaxWords));
  const auto known = std::ranges::count_if(words, [&](std::string_view word) {
    tokenizer.read_words(word);
    return tokenizer.tokens().size() == 1 && model.vocabularies().source.has(tokenizer.tokens()[0]);
  });
  return words.empty() ? 0 : std::round(100.0 * static_cast<double>(known) / static_cast<double>(words.size()));
}

json detection(const ServedModel& model, double confidence) {
  return {{"confidence", confidence}, {"language", model.source_language()}};
}

std::string joined(const std::vector<TextRequest>& texts) {
  std::string all;
  for (const TextRequest& text : texts) all += text.text + ' ';
  return all;
}

// Of several models for the languages, the first serves. With the source `auto`, the one that knows the text best does.
std::pair<ServedModel*, json> choose_model(const json& parameters, const std::vector<TextRequest>& texts,
                                           ServedModels& models) {
  const std::string source = lower_ascii(text_of(parameter(parameters, "source"), "source"));
  const std::string target = lower_ascii(text_of(parameter(parameters, "target"), "target"));
  const std::string text = source == "auto" ? joined(texts) : "";
  ServedModel* best = nullptr;
  double confidence = -1;
  for (ServedModel& model : models) {
    if (lower_ascii(model.target_language()) != target) continue;
    if (lower_ascii(model.source_language()) == source) return {&model, nullptr};
    if (const double known = source == "auto" ? familiarity(model, text) : -1; known > confidence) {
      best = &model;
      confidence = known;
    }
  }
  if (best != nullptr) return {best, detection(*best, confidence)};
  Texts pairs;
  for (const ServedModel& model : models) pairs.push_back(model.source_language() + " to " + model.target_language());
  throw Error("no model translates '{}' to '{}'. This server has {}", shown_token(source), shown_token(target),
              fmt::join(pairs, ", "));
}

// A form has numbers as text.
int alternatives_of(const json& parameters) {
  const json* value = optional_parameter(parameters, "alternatives");
  if (value == nullptr) return 0;
  const std::optional<int> count = number_in<int>(value->is_string() ? value->get<std::string>() : value->dump());
  if (!count || *count < 0) throw Error("alternatives must be a whole number, 0 or more");
  return *count;
}

json other_texts(const TextTranslation& translation) {
  json others = json::array();
  std::set<std::string_view> seen{translation.best().text};
  for (const TextHypothesis& hypothesis : translation.hypotheses) {
    if (seen.insert(hypothesis.text).second) others.push_back(hypothesis.text);
  }
  return others;
}

}  // namespace

TranslationJob translate(const json& parameters, ServedModels& models) {
  TranslationJob job{.texts = texts_to_translate(parameters)};
  json detected;
  std::tie(job.model, detected) = choose_model(parameters, job.texts, models);
  const int alternatives = alternatives_of(parameters);
  job.style = {.is_document = true,
               .is_html = is_html(parameters),
               .n_best = 1 + std::min(alternatives, job.model->search().width() - 1)};
  job.answer = [is_list = parameters["q"].is_array(), detected,
                alternatives](std::span<const TextTranslation> translations) {
    json answer{{"translatedText", json::array()}};
    const bool has_notices = std::ranges::any_of(translations, [](const auto& one) { return !one.notices.empty(); });
    json warnings = json::array();
    for (const TextTranslation& translation : translations) {
      json notices = notices_json(translation);
      if (has_notices) answer["notices"].push_back(notices.value("notices", json::array()));
      for (const json& warning : notices["warnings"]) warnings.push_back(warning);
      answer["translatedText"].push_back(translation.best().text);
      if (!detected.is_null()) answer["detectedLanguage"].push_back(detected);
      if (alternatives > 0) answer["alternatives"].push_back(other_texts(translation));
    }
    if (!is_list) {
      for (json& values : answer) values = json(values[0]);
    }
    if (!warnings.empty()) answer["warnings"] = warnings;
    return answer;
  };
  return job;
}

json detect(const json& parameters, const ServedModels& models) {
  const std::string text = joined(texts_to_translate(parameters));
  std::vector<json> found;
  std::set<std::string> seen;
  for (const ServedModel& model : models) {
    if (seen.insert(model.source_language()).second) found.push_back(detection(model, familiarity(model, text)));
  }
  std::ranges::stable_sort(found, std::greater{}, [](const json& one) { return one["confidence"].get<double>(); });
  return found;
}

json languages(const ServedModels& models) {
  std::map<std::string, std::set<std::string>> targets;
  for (const ServedModel& model : models) {
    targets[model.source_language()].insert(model.target_language());
    targets.try_emplace(model.target_language());
  }
  json list = json::array();
  for (const auto& [code, others] : targets)
    list.push_back({{"code", code}, {"name", language_name(code)}, {"targets", others}});
  return list;
}

json frontend_settings(const ServedModels& models, const ServeOptions& options) {
  const auto language = [](const std::string& code) { return json{{"code", code}, {"name", language_name(code)}}; };
  const bool needs_key = !options.api_key_file.empty();
  return {{"charLimit", options.max_text_chars},
          {"apiKeys", needs_key},
          {"keyRequired", needs_key},
          {"suggestions", false},
          {"filesTranslation", false},
          {"language",
           {{"source", language(models[0].source_language())}, {"target", language(models[0].target_language())}}}};
}

// Some clients know a server that speaks this API by that title.
json spec() {
  return {{"swagger", "2.0"},
          {"info",
           {{"title", "LibreTranslate"},
            {"description", "nmt-serve, which speaks LibreTranslate's API"},
            {"version", version()}}},
          {"paths", json::object()}};
}

}  // namespace nmt::libretranslate
