#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "nmt/text/vocabularies.h"

// A tag is a token that follows a source, and that no user writes or sees. It tells a model of several target
// languages which one is wanted, or it marks a source that a machine wrote.
namespace nmt {

struct Languages {
  std::string source;  // A language that is not known has an empty tag.
  std::string target;

  bool operator==(const Languages&) const = default;
};

// Pairs the entries of two lists of languages. A list of one entry, or of none, serves for all of `count`.
[[nodiscard]] std::vector<Languages> pair_languages(const std::vector<std::string>& sources,
                                                    const std::vector<std::string>& targets, std::size_t count);
// Returns each pair once, in the order of first use.
[[nodiscard]] std::vector<Languages> distinct_pairs(const std::vector<Languages>& pairs);

constexpr std::string_view kSyntheticTag = "｟_synthetic｠";
[[nodiscard]] std::string language_tag(std::string_view target_language);
[[nodiscard]] bool is_source_tag(std::string_view token);
// Returns the target languages that have a tag. A model of one target language has none.
[[nodiscard]] std::vector<std::string> tagged_languages(const Vocabularies& vocabularies);

}  // namespace nmt
