#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include <vector>
#include "nmt/translate/translation_types.h"

namespace nmt {

// What the answer to a line of JSON needs besides its translation.
struct RequestNotes {
  nlohmann::json id;  // The id is null if the request has none.
  std::string error;  // A line with an error is not translated.
  std::vector<std::string> unknown_keys;
};

// Reads {"text": ..., "prefix": ..., "terms": {source: target}, "id": ...}. A bad line gives an empty request and an
// error in the notes. A blank line is an empty request.
[[nodiscard]] TextRequest parse_request(const std::string& line, RequestNotes& notes);

}  // namespace nmt
