#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/unicode/normalisation.h"

// OpenNMT's word features: a token such as cats￨NOUN￨plural is a word with a label for each feature.
namespace nmt {

constexpr std::string_view kLabelSeparator = "\uffe8";
// A vocabulary cannot list an empty text, so it has this in the place of an empty label. No other label can hold it.
constexpr std::string_view kEmptyLabel = kLabelSeparator;
constexpr int kMaxFeatures = 100;

[[nodiscard]] constexpr std::string_view side_name(int side) { return side == 0 ? "source" : "target"; }
// Names a feature in messages, as in "source feature 1". Both numbers count from 0.
[[nodiscard]] std::string feature_name(int side, std::size_t feature);

// A token, cut before its first separator.
struct LabelledToken {
  explicit LabelledToken(std::string_view token);

  [[nodiscard]] int count() const;
  // Returns the labels as vocabularies hold them.
  [[nodiscard]] std::vector<std::string> split_labels() const;

  std::string_view word;
  std::string_view labels;  // Each label has its separator before it.
};

// Returns how many labels the line's first word has, or nothing if it has no word.
[[nodiscard]] std::optional<int> count_features(std::string_view line);
// Throws if a word has another number of labels.
void check_labels(std::string_view line, int features);

// Returns the line's words with single spaces between them. A token without a word is dropped.
[[nodiscard]] std::string without_labels(std::string_view line);
// Gives each word of the text these labels, which are as vocabularies hold them.
[[nodiscard]] std::string with_labels(std::string_view text, std::span<const std::string> labels);

}  // namespace nmt
