#include "nmt/serve/libretranslate.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "nmt/base/numbers.h"
#include "nmt/base/system.h"
#include "nmt/document/masked_text.h"
#include "nmt/text/token_survey.h"
#include "nmt/translate/translation_json.h"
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
  if (!format.empty() && format != "text" && format != "html") throw Error("format must be text or html");
  return format == "html";
}

std::vector<TextRequest> texts_to_translate(const json& parameters, const ServeOptions& options) {
  const json& texts = parameter(parameters, "q");
  TextLimits limits(options);
  std::vector<TextRequest> requests;
  if (texts.is_array()) {
    for (const json& text : texts) requests.push_back({limits.admit(text_of(text, "each q"))});
  } else {
    requests.push_back({limits.admit(text_of(texts, "q"))});
  }
  const json* terms = optional_parameter(parameters, "terms");
  const Glossary glossary = terms != nullptr ? request_terms(*terms) : Glossary();
  for (TextRequest& request : requests) request.terms = glossary;
  return requests;
}

json to_json(const Detection& detection) {
  return {{"confidence", detection.confidence}, {"language", detection.language}};
}

// Markup, addresses and the like are in no language.
std::vector<Detection> languages_of(std::span<const TextRequest> texts, const ServedModels& models) {
  static const SpanFinder finder;
  std::string words;
  for (const TextRequest& text : texts) words += mask(text.text, finder.find(text.text)).text + ' ';
  return detect_language(words, models);
}

ModelRoute required_route(const std::string& source, const std::string& target, ServedModels& models) {
  if (const std::optional<ModelRoute> route = find_route(source, target, models)) return *route;
  Texts pairs;
  for (const ServedModel& model : models) pairs.push_back(model.source_language() + " to " + model.target_language());
  throw Error("no model translates '{}' to '{}'. This server has {}", shown_token(source), shown_token(target),
              fmt::join(pairs, ", "));
}

// A job has one route, which is that of the likeliest source language. A text in any other is copied. Returns the
// language of each text.
json detect_route(const std::string& target, ServedModels& models, TranslationJob& job) {
  std::set<std::string> sources;
  for (const ServedModel& model : models) {
    const std::optional<ModelRoute> route = find_route(model.source_language(), target, models);
    if (route && route->first != nullptr) sources.insert(model.source_language());
  }
  const std::vector<Detection> of_all = languages_of(job.texts, models);
  const auto best = std::ranges::find_if(of_all, [&](const Detection& one) { return sources.contains(one.language); });
  const std::string source = (best != of_all.end() ? *best : of_all[0]).language;
  job.route = required_route(source, target, models);

  json detected = json::array();
  for (TextRequest& text : job.texts) {
    const Detection own = std::ranges::max(languages_of({&text, 1}, models), {}, [&](const Detection& one) {
      return std::pair(one.confidence, one.language == source);
    });
    detected.push_back(to_json(own));
    if (own.is_plausible && own.language == source) continue;
    text.is_copied = true;
    text.reason_to_copy =
        fmt::format("the text seems to be in {}, and is copied. Name its source to have it translated",
                    own.is_plausible ? language_name(own.language) : "none of this server's languages");
  }
  return detected;
}

// A form has numbers as text.
int alternatives_of(const json& parameters) {
  const json* value = optional_parameter(parameters, "alternatives");
  if (value == nullptr) return 0;
  const std::optional<int> count = number_in<int>(value->is_string() ? value->get<std::string>() : value->dump());
  if (!count) throw Error("alternatives must be a whole number");
  return std::max(*count, 0);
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

TranslationJob translate(const json& parameters, ServedModels& models, const ServeOptions& options) {
  TranslationJob job{.texts = texts_to_translate(parameters, options)};
  const std::string source = text_of(parameter(parameters, "source"), "source");
  const std::string target = text_of(parameter(parameters, "target"), "target");
  const json detected = lower_ascii(source) == "auto" ? detect_route(target, models, job) : json();
  if (detected.is_null()) job.route = required_route(source, target, models);
  const int alternatives = alternatives_of(parameters);
  job.style = {.is_document = true,
               .is_html = is_html(parameters),
               .n_best = 1 + std::min(alternatives, models[0].search().width() - 1)};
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
      answer["confidence"].push_back(shown_confidence(translation.best()));
      if (!detected.is_null()) answer["detectedLanguage"] = detected;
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

json detect(const json& parameters, const ServedModels& models, const ServeOptions& options) {
  json found = json::array();
  for (const Detection& one : languages_of(texts_to_translate(parameters, options), models))
    found.push_back(to_json(one));
  return found;
}

json languages(const ServedModels& models) {
  std::map<std::string, std::set<std::string>> targets;
  for (const ServedModel& model : models) {
    targets[model.source_language()].insert(model.target_language());
    targets.try_emplace(model.target_language());
    for (const ServedModel& next : models) {
      if (language_match(model.target_language(), next.source_language()) > 0 &&
          language_match(model.source_language(), next.target_language()) == 0)
        targets[model.source_language()].insert(next.target_language());
    }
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
          {"supportedFilesFormat", json::array()},
          {"frontendTimeout", 500},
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
