#pragma once

#include <deque>
#include <functional>
#include <nlohmann/json.hpp>
#include <span>
#include <vector>

#include "nmt/serve/http.h"
#include "nmt/serve/served_model.h"

namespace nmt {

using ServedModels = std::deque<ServedModel>;

// Reads a request's terms, whose targets have a limit since each match repeats them. In HTML they are text.
[[nodiscard]] Glossary request_terms(nlohmann::json terms, bool is_html);

// A request to translate, in whichever protocol it came.
struct TranslationJob {
  ServedModel* model = nullptr;
  RequestStyle style;
  std::vector<TextRequest> texts;
  PreparedCall call;
  std::function<nlohmann::json(std::span<const TextTranslation>)> answer;
  Respond respond;

  // Even an empty text takes some memory while it is translated.
  [[nodiscard]] std::size_t cost() const {
    constexpr std::size_t kLeastBytes = 20;
    std::size_t bytes = 0;
    for (const TextRequest& text : texts) bytes += std::max(text.text.size(), kLeastBytes);
    return bytes;
  }
  [[nodiscard]] bool joins(const TranslationJob& other) const { return model == other.model && style == other.style; }
};

}  // namespace nmt
