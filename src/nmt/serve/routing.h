#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/serve/served_model.h"

// Which models serve a pair of languages, and which language a text is in.
namespace nmt {

// With no model, the two languages are the same.
struct ModelRoute {
  ServedModel* first = nullptr;
  ServedModel* second = nullptr;  // This one translates the first's output, where no model has both languages.

  bool operator==(const ModelRoute&) const = default;
};

// An exact tag beats another of its language, and then the first model does. There is none if no route exists.
[[nodiscard]] std::optional<ModelRoute> find_route(const std::string& source, const std::string& target,
                                                   ServedModels& models);

struct Detection {
  std::string language;
  double confidence = 0;  // This percentage of the text's words are one token of a vocabulary of the language.
  bool is_plausible = true;
};

// Ranks the languages of all vocabularies, the likeliest first. Source languages win ties.
[[nodiscard]] std::vector<Detection> detect_language(std::string_view text, const ServedModels& models);

}  // namespace nmt
