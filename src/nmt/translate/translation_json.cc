#include "nmt/translate/translation_json.h"

#include <cmath>

#include "nmt/base/errors.h"

namespace nmt {
namespace {

double six_decimals(double value) { return std::nearbyint(value * 1e6) / 1e6; }

nlohmann::ordered_json hypothesis_json(const TextHypothesis& hypothesis, const CallOptions& options) {
  nlohmann::ordered_json object{{"text", hypothesis.text},
                                {"score", six_decimals(hypothesis.score)},
                                {"confidence", shown_confidence(hypothesis)}};
  if (hypothesis.truncated) object["truncated"] = true;
  if (hypothesis.was_empty) object["was_empty"] = true;
  if (options.output_attention) {
    object["tokens"] = hypothesis.tokens;
    object["attention"] = nlohmann::ordered_json::array();
    for (const std::vector<float>& weights : hypothesis.attention) {
      nlohmann::ordered_json& row = object["attention"].emplace_back(nlohmann::ordered_json::array());
      for (const float weight : weights) row.push_back(six_decimals(weight));
    }
  }
  if (options.output_alignment) object["alignment"] = hypothesis.alignment;
  return object;
}

}  // namespace

double shown_confidence(const TextHypothesis& hypothesis) { return std::nearbyint(hypothesis.confidence * 1e4) / 1e4; }

std::string text_of(const nlohmann::json& value, std::string_view what) {
  if (!value.is_string()) throw Error("{} must be a string", what);
  std::string text = value.get<std::string>();
  repair_utf8(text);  // JSON can spell a zero byte.
  return text;
}

Glossary terms_of(const nlohmann::json& value) {
  if (!value.is_object()) throw Error(R"(terms must be an object, such as {{"cat": "Katze"}})");
  std::vector<Term> terms;
  for (const auto& [source, target] : value.items()) terms.push_back({source, text_of(target, "a term's target")});
  return Glossary(terms);
}

nlohmann::ordered_json notices_json(const TextTranslation& translation) {
  nlohmann::ordered_json object = nlohmann::ordered_json::object();
  for (const Notice& notice : translation.notices) {
    object["warnings"].push_back(notice.text);
    object["notices"].push_back({{"kind", notice.name()}, {"text", notice.text}});
  }
  return object;
}

nlohmann::ordered_json to_json(const TextTranslation& translation, const CallOptions& options, bool has_reference) {
  nlohmann::ordered_json object = nlohmann::ordered_json::object();
  if (options.output_attention) object["source_tokens"] = translation.source.tokens;
  for (const TextHypothesis& hypothesis : translation.shown_hypotheses()) {
    if (!options.score_only) object["hypotheses"].push_back(hypothesis_json(hypothesis, options));
  }
  if (has_reference) {
    object["gold_score"] = translation.reference_score
                               ? nlohmann::ordered_json(six_decimals(*translation.reference_score))
                               : nlohmann::ordered_json();
  }
  if (options.score_only) object["gold_tokens"] = translation.scored_tokens();
  object.update(notices_json(translation));
  return object;
}

}  // namespace nmt
