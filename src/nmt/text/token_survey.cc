#include "nmt/text/token_survey.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "nmt/base/numbers.h"
#include "nmt/text/vocabulary.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// Subwords cut a tag up, so a bracket alone counts.
bool looks_like_markup(std::string_view token) {
  if (std::ranges::count(kSpecialWords, token) > 0) return false;
  return token.find_first_of("<>") != std::string_view::npos ||
         (token.size() > 3 && token.starts_with('&') && token.ends_with(';'));
}

}  // namespace

std::string shown_token(std::string_view token) {
  constexpr int kMaxCharacters = 30;
  std::string text;
  int characters = 0;
  for_each_character(token, [&](std::string_view bytes, int code) {
    if (++characters <= kMaxCharacters) text += has_category(code, "Cc") ? "?" : bytes;
  });
  return characters > kMaxCharacters ? text + "..." : text;
}

void UnknownTokens::report(std::string_view files, std::string_view side, Log& log) const {
  constexpr double kWarnedPercent = 3;
  if (tokens == 0) return;
  const double percent = 100 * static_cast<double>(unknown) / static_cast<double>(tokens);
  std::string text =
      fmt::format("{}: {}% of the {} tokens are not in the vocabulary ({} of {})", files,
                  percent >= 10 ? std::to_string(100 * unknown / tokens) : fmt::format("{:.2f}", percent), side,
                  with_commas(unknown), with_commas(tokens));
  if (unknown > 0) text += fmt::format(", such as '{}'", fmt::join(examples, "', '"));
  if (!markup.empty())
    text += fmt::format(". '{}' looks like markup, which is best removed first, or translated with -protect", markup);
  if (percent <= kWarnedPercent) return log.info("{}", text);
  log.warning(
      "{}. The model sees each as <unk>. The text must have the language, case and tokenisation that the vocabulary "
      "was made from, and subwords leave fewer unknown",
      text);
}

void TokenSurvey::add(std::string_view token, bool known, std::int64_t count) {
  constexpr std::size_t kMaxCounted = 10'000;
  totals_.tokens += count;
  for_each_character(token, [&](std::string_view /*bytes*/, int code) {
    if (code < 0x80) return;
    const double syllables = is_han_or_kana(code) ? 1 : is_southeast_asian(code) ? 1.0 / 3 : 0;
    unspaced_syllables_ += syllables * static_cast<double>(count);
  });
  if (known || count == 0) return;

  totals_.unknown += count;
  std::string example = shown_token(token);
  if (totals_.markup.empty() && looks_like_markup(token)) totals_.markup = example;
  if (unknown_counts_.size() < kMaxCounted || unknown_counts_.contains(example))
    unknown_counts_[std::move(example)] += count;
}

UnknownTokens TokenSurvey::unknown() const {
  constexpr std::size_t kExamples = 5;
  std::vector<std::pair<std::int64_t, std::string_view>> ranked;
  for (const auto& [token, count] : unknown_counts_) ranked.emplace_back(-count, token);
  std::ranges::sort(ranked);
  UnknownTokens result = totals_;
  for (std::size_t i = 0; i < std::min(kExamples, ranked.size()); ++i) result.examples.emplace_back(ranked[i].second);
  return result;
}

// A word of these scripts has one or two syllables on average.
bool TokenSurvey::lacks_spaces() const { return unspaced_syllables_ > 3 * static_cast<double>(totals_.tokens); }

}  // namespace nmt
