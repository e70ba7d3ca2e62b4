#include "nmt/programs/translate/json_request.h"

#include "nmt/base/json.h"
#include "nmt/text/token_survey.h"
#include "nmt/translate/translation_json.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
TextRequest parse_request(const std::string& line, RequestNotes& notes) try {
  if (is_blank(line)) return {};
  const nlohmann::json object = parse_json(line, "the request");
  if (!object.is_object()) throw Error(R"(a request must be an object, such as {{"text": "Hello"}})");
  notes.id = object.value("id", nlohmann::json());
  if (!object.contains("text")) throw Error("the request has no text");
  TextRequest request{text_of(object["text"], "text")};
  for (const auto& [key, value] : object.items()) {
    if (key == "prefix") {
      if (!value.is_null()) request.prefix = text_of(value, "prefix");
    } else if (key == "terms") {
      if (!value.is_null()) request.terms = terms_of(value);
    } else if (key != "text" && key != "id") {
      notes.unknown_keys.push_back(shown_token(key));
    }
  }
  return request;
} catch (const Error& error) {
  notes.error = error.what();
  return {};
} catch (const nlohmann::json::parse_error& error) {
  notes.error = fmt::format("not valid JSON, at byte {}", error.byte);
  return {};
} catch (const nlohmann::json::out_of_range&) {
  notes.error = "a number is too large";
  return {};
}

}  // namespace nmt
