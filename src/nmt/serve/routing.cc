#include "nmt/serve/routing.h"

#include <algorithm>
#include <cmath>

#include "nmt/text/tokenizer.h"
#include "nmt/unicode/characters.h"
#include "nmt/unicode/language_names.h"
#include "nmt/unicode/letter_case.h"

namespace nmt {
namespace {

// LibreTranslate has two codes of its own.
int match(const std::string& wanted, const std::string& offered) {
  const auto standard = [](const std::string& tag) {
    return lower_ascii(tag) == "zt" ? "zh-Hant" : lower_ascii(tag) == "pb" ? "pt-BR" : tag;
  };
  return language_match(standard(wanted), standard(offered));
}

// Returns the model that fits both languages best, or null.
ServedModel* direct_model(const std::string& source, const std::string& target, ServedModels& models) {
  const auto fit = [&](const ServedModel& model) {
    return match(source, model.source_language()) * match(target, model.target_language());
  };
  ServedModel& best = *std::ranges::max_element(models, {}, fit);
  return fit(best) > 0 ? &best : nullptr;
}

std::vector<std::string_view> first_words(std::string_view text) {
  constexpr std::size_t kMaxWords = 100;
  constexpr std::size_t kMaxWordBytes = 100;
  std::vector<std::string_view> words = words_and_signs(text);
  std::erase_if(words, [](std::string_view word) {
    return word.size() > kMaxWordBytes || find_letter(word) == std::string_view::npos;
  });
  words.resize(std::min(words.size(), kMaxWords));
  return words;
}

double familiarity(const Vocabularies& vocabularies, int side, Words words) {
  Tokenizer tokenizer(vocabularies, side, /*cuts=*/false);
  // A script without spaces has its mark of a space as a token of its own.
  const auto is_one_token = [&](std::string_view word) {
    tokenizer.read_words(word);
    const Words tokens = tokenizer.tokens();
    const bool is_whole = tokens.size() == 1 || (tokens.size() == 2 && tokens[0] == kSpaceMark);
    return is_whole && vocabularies.words(side).has(tokens.back());
  };
  const auto known = std::ranges::count_if(words, [&](std::string_view word) {
    return is_one_token(word) || is_one_token(to_lower(word)) || is_one_token(capitalised(to_lower(word)));
  });
  return words.empty() ? 0 : std::round(100.0 * static_cast<double>(known) / static_cast<double>(words.size()));
}

}  // namespace

std::optional<ModelRoute> find_route(const std::string& source, const std::string& target, ServedModels& models) {
  if (lower_ascii(source) == lower_ascii(target)) return ModelRoute{};
  if (ServedModel* model = direct_model(source, target, models)) return ModelRoute{model};
  if (match(source, target) > 0) return ModelRoute{};
  for (const ServedModel& middle : models) {
    const ModelRoute route{direct_model(source, middle.target_language(), models),
                           direct_model(middle.target_language(), target, models)};
    if (route.first != nullptr && route.second != nullptr) return route;
  }
  return std::nullopt;
}

// Any vocabulary has a few short words of another language, and may lack any one or two of its own.
std::vector<Detection> detect_language(std::string_view text, const ServedModels& models) {
  constexpr std::size_t kEnoughWords = 3;
  constexpr double kLeastConfidence = 35;
  const std::vector<std::string_view> words = first_words(text);
  std::vector<Detection> ranked;
  for (const int side : {0, 1}) {
    for (const ServedModel& model : models) {
      const double confidence = familiarity(model.vocabularies(), side, words);
      const std::string& language = side == 0 ? model.source_language() : model.target_language();
      auto entry = std::ranges::find(ranked, language, &Detection::language);
      if (entry == ranked.end()) entry = ranked.insert(entry, {language});
      entry->confidence = std::max(entry->confidence, confidence);
      entry->is_plausible = words.size() < kEnoughWords || entry->confidence >= kLeastConfidence;
    }
  }
  std::ranges::stable_sort(ranked, std::greater{}, &Detection::confidence);
  return ranked;
}

}  // namespace nmt
