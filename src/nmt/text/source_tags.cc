#include "nmt/text/source_tags.h"

#include <algorithm>

namespace nmt {
namespace {

constexpr std::string_view kLanguageTagStart = "｟_to_";
constexpr std::string_view kLanguageTagEnd = "｠";

bool tags_language(std::string_view token) {
  return token.starts_with(kLanguageTagStart) && token.ends_with(kLanguageTagEnd);
}

}  // namespace

std::vector<Languages> pair_languages(const std::vector<std::string>& sources, const std::vector<std::string>& targets,
                                      std::size_t count) {
  const auto entry = [](const std::vector<std::string>& list, std::size_t index) {
    return list.empty() ? "" : list[std::min(index, list.size() - 1)];
  };
  std::vector<Languages> pairs;
  for (std::size_t i = 0; i < count; ++i) pairs.push_back({entry(sources, i), entry(targets, i)});
  return pairs;
}

std::vector<Languages> distinct_pairs(const std::vector<Languages>& pairs) {
  std::vector<Languages> distinct;
  for (const Languages& pair : pairs) {
    if (std::ranges::count(distinct, pair) == 0) distinct.push_back(pair);
  }
  return distinct;
}

std::string language_tag(std::string_view target_language) {
  return std::string(kLanguageTagStart).append(target_language).append(kLanguageTagEnd);
}

bool is_source_tag(std::string_view token) { return token == kSyntheticTag || tags_language(token); }

std::vector<std::string> tagged_languages(const Vocabularies& vocabularies) {
  std::vector<std::string> languages;
  for (std::string_view token : vocabularies.source.words()) {
    if (!tags_language(token)) continue;
    token.remove_suffix(kLanguageTagEnd.size());
    languages.emplace_back(token.substr(kLanguageTagStart.size()));
  }
  return languages;
}

}  // namespace nmt
