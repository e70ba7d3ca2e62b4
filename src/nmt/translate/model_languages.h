#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nmt/base/errors.h"
#include "nmt/checkpoint/checkpoint.h"

namespace nmt {

// The languages that a model translates, and the choice of one to translate into.
class ModelLanguages {
 public:
  ModelLanguages() = default;
  explicit ModelLanguages(const Checkpoint& checkpoint);

  // There is at least one pair, whose tags are empty if training was not told them.
  [[nodiscard]] const std::vector<Languages>& pairs() const { return pairs_; }
  // Whether the model reads a tag that names its target language.
  [[nodiscard]] bool has_tags() const { return !tagged_.empty(); }

  // Returns the model's own name for the target language that a user asks for, and throws if it has no such language.
  // Without a wish it returns the only one, or nothing if there are several.
  [[nodiscard]] std::optional<std::string> find_target(const std::string& wanted) const;
  // Returns the source language that goes with a target, or the first.
  [[nodiscard]] const std::string& source_for(const std::string& target) const;
  // Says that a target language must be named, and which there are.
  [[nodiscard]] UsageError lack_of_target() const;

 private:
  std::string path_;
  std::vector<Languages> pairs_;
  std::vector<std::string> tagged_;
};

}  // namespace nmt
