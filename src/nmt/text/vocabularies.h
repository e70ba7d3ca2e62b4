#pragma once

#include <functional>
#include <map>
#include <string>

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

  // Says in which words or pieces the two differ. The result is empty if they do not.
  [[nodiscard]] std::string difference(const Vocabularies& other) const;
};

// Checkpoints and data files store vocabularies as these JSON texts, by key. Neither function builds a JSON tree of the
// words, which would take five times the memory of their text.
[[nodiscard]] std::map<std::string, std::string> to_json_fields(const Vocabularies& vocabularies);

// `field` gives the JSON text of a key, which is empty if the key is missing. `path` names the file in errors.
[[nodiscard]] Vocabularies from_json_fields(const std::function<std::string(const std::string&)>& field,
                                            const std::string& path);

}  // namespace nmt
