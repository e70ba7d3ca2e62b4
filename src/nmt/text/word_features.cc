#include "nmt/text/word_features.h"

#include <algorithm>

#include "nmt/base/errors.h"
#include "nmt/text/placeholders.h"
#include "nmt/text/token_survey.h"

namespace nmt {
namespace {

std::string labels_in_words(int count) {
  return count == 0 ? "no label" : fmt::format("{} label{}", count, count == 1 ? "" : "s");
}

}  // namespace

std::string feature_name(int side, std::size_t feature) {
  return fmt::format("{} feature {}", side_name(side), feature + 1);
}

// A separator inside a placeholder is part of its value.
LabelledToken::LabelledToken(std::string_view token) {
  std::size_t cut = token.find(kLabelSeparator);
  for (std::optional<Placeholder> one = find_placeholder(token); one && one->begin < cut;
       one = find_placeholder(token, one->end)) {
    cut = token.find(kLabelSeparator, one->end);
  }
  word = token.substr(0, cut);
  labels = token.substr(word.size());
}

int LabelledToken::count() const {
  int separators = 0;
  for (std::size_t at = 0; (at = labels.find(kLabelSeparator, at)) != std::string_view::npos; ++at) ++separators;
  return separators;
}

std::vector<std::string> LabelledToken::split_labels() const {
  std::vector<std::string> all;
  for (std::string_view rest = labels; !rest.empty();) {
    rest.remove_prefix(kLabelSeparator.size());
    const std::string_view written = rest.substr(0, rest.find(kLabelSeparator));
    rest.remove_prefix(written.size());
    std::string& label = all.emplace_back(normalise(written, TextRules::v3));
    std::ranges::replace(label, ' ', '_');
    if (label.empty()) label = kEmptyLabel;
  }
  return all;
}

std::optional<int> count_features(std::string_view line) {
  for (const std::string_view written : split_words(line)) {
    if (const LabelledToken token(written); !is_blank(token.word)) return token.count();
  }
  return std::nullopt;
}

void check_labels(std::string_view line, int features) {
  if (features == 0 && line.find(kLabelSeparator) == std::string_view::npos) return;
  for (const std::string_view written : split_words(line)) {
    const LabelledToken token(written);
    if (token.count() == features || is_blank(token.word)) continue;
    throw Error("'{}' has {}, but every word of this side must have {}", shown_token(written),
                labels_in_words(token.count()), labels_in_words(features));
  }
}

std::string without_labels(std::string_view line) {
  std::vector<std::string_view> words = split_words(line);
  for (std::string_view& word : words) word = LabelledToken(word).word;
  std::erase(words, "");
  return join_words(words);
}

std::string with_labels(std::string_view text, std::span<const std::string> labels) {
  std::string labelled;
  for (const std::string_view word : split_words(text)) {
    labelled.append(labelled.empty() ? "" : " ").append(word);
    for (const std::string& label : labels) labelled.append(kLabelSeparator).append(label == kEmptyLabel ? "" : label);
  }
  return labelled;
}

}  // namespace nmt
