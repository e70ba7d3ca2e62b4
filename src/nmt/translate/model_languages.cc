#include "nmt/translate/model_languages.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "nmt/unicode/language_names.h"

namespace nmt {

ModelLanguages::ModelLanguages(const Checkpoint& checkpoint)
    : path_(checkpoint.path()), pairs_(checkpoint.languages()), tagged_(tagged_languages(checkpoint.vocabularies())) {}

// A model that was fine-tuned for one of its languages still has the tags of the others.
std::optional<std::string> ModelLanguages::find_target(const std::string& wanted) const {
  const std::string& first = pairs_[0].target;
  if (wanted.empty()) {
    const bool is_only = std::ranges::count(pairs_, first, &Languages::target) == std::ssize(pairs_);
    return !has_tags() || (is_only && std::ranges::count(tagged_, first) > 0) ? std::optional(first) : std::nullopt;
  }
  const std::vector<std::string> targets = has_tags() ? tagged_ : std::vector{first};
  const auto fit = [&](const std::string& target) { return language_match(wanted, target); };
  const std::string& best = *std::ranges::max_element(targets, {}, fit);
  if (best.empty() || fit(best) > 0) return best;
  throw UsageError("-tgt_lang {}: {} translates only into {}", wanted, path_, fmt::join(targets, ", "));
}

const std::string& ModelLanguages::source_for(const std::string& target) const {
  const auto found = std::ranges::find(pairs_, target, &Languages::target);
  return (found != pairs_.end() ? *found : pairs_[0]).source;
}

UsageError ModelLanguages::lack_of_target() const {
  // NOLINTNEXTLINE(modernize-return-braced-init-list): the constructor is explicit
  return UsageError("{} translates into several languages. Name one with -tgt_lang: {}", path_,
                    fmt::join(tagged_, ", "));
}

}  // namespace nmt
