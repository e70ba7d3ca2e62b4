#pragma once

#include <array>
#include <functional>
#include <nlohmann/json.hpp>
#include <span>
#include <vector>

#include "nmt/http/http.h"
#include "nmt/serve/routing.h"

namespace nmt {

// Counts a request's texts as they are read, and refuses it before any work on one that is past the limits.
class TextLimits {
 public:
  explicit TextLimits(const ServeOptions& options) : max_characters_(options.max_text_chars) {}

  [[nodiscard]] std::string admit(std::string text);

 private:
  std::size_t max_characters_;
  std::size_t characters_ = 0;
  std::size_t texts_ = 0;
};

// Reads a request's terms, whose targets have a limit since each match repeats them.
[[nodiscard]] Glossary request_terms(const nlohmann::json& terms);

// A request to translate, in whichever protocol it came.
struct TranslationJob {
  ModelRoute route;
  RequestStyle style;
  std::vector<TextRequest> texts;
  std::array<PreparedCall, 2> calls;  // Each model of the route has one.
  std::function<nlohmann::json(std::span<const TextTranslation>)> answer;
  Respond respond;
  std::function<bool()> is_abandoned;

  // Even an empty text takes some memory while it is translated.
  [[nodiscard]] std::size_t cost() const {
    constexpr std::size_t kLeastBytes = 20;
    std::size_t bytes = 0;
    for (const TextRequest& text : texts) bytes += std::max(text.text.size(), kLeastBytes);
    return bytes;
  }
  [[nodiscard]] bool joins(const TranslationJob& other) const { return route == other.route && style == other.style; }
};

// Checks that the models can translate a job's texts, and gives it its calls.
void prepare_calls(TranslationJob& job);
// Translates texts by a job's route and in its style.
[[nodiscard]] std::vector<TextTranslation> translate_as(const TranslationJob& job, std::vector<TextRequest> texts);

}  // namespace nmt
