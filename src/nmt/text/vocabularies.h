#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "nmt/text/segmenter.h"
#include "nmt/text/vocabulary.h"

namespace nmt {

// All that decides which ids a model's text gets.
struct Vocabularies {
  Vocabulary source;
  Vocabulary target;
  Segmenter source_segmenter;
  Segmenter target_segmenter;
  TextRules rules = TextRules::latest;
  std::array<std::vector<Vocabulary>, 2> features;  // [source, target][feature] the labels
  bool shifts_labels = true;                        // The decoder predicts a word's labels one step after the word.
  bool is_word_list = false;                        // Each line is one entry, and never a sentence.

  // Side 0 is the source, and side 1 the target.
  [[nodiscard]] const Vocabulary& words(int side) const { return side == 0 ? source : target; }
  [[nodiscard]] const Segmenter& segmenter(int side) const { return side == 0 ? source_segmenter : target_segmenter; }
  // Lists the size of a side's vocabulary of words, then that of each feature's.
  [[nodiscard]] std::vector<int> sizes(int side) const;
  [[nodiscard]] int feature_count(int side) const { return static_cast<int>(features.at(side).size()); }
  [[nodiscard]] bool has_features() const { return feature_count(0) + feature_count(1) > 0; }
  [[nodiscard]] bool has_features_of(const Vocabularies& other) const;
  // Says in which words, labels or pieces the two differ. The result is empty if they do not.
  [[nodiscard]] std::string difference(const Vocabularies& other) const;
};

// Returns the first vocabularies, followed by the words that only the second have.
[[nodiscard]] Vocabularies with_words_of(Vocabularies first, const Vocabularies& second);

// Checkpoints and data files store vocabularies as these JSON texts, by key. Neither function builds a JSON tree of the
// words, which would take five times the memory of their text.
[[nodiscard]] std::map<std::string, std::string> to_json_fields(const Vocabularies& vocabularies);

// `field` gives the JSON text of a key, which is empty if the key is missing. `path` names the file in errors.
[[nodiscard]] Vocabularies from_json_fields(const std::function<std::string(const std::string&)>& field,
                                            const std::string& path);

}  // namespace nmt
