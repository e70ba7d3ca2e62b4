#pragma once

#include <nlohmann/json.hpp>

#include "nmt/data/corpus.h"

namespace nmt {

// Reads a file that nmt-preprocess wrote. Its corpora stay on disk, and keep the file open.
class DataFile {
 public:
  explicit DataFile(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  // Returns the TextOptions that made the file, by flag name.
  [[nodiscard]] const nlohmann::json& options() const { return options_; }
  [[nodiscard]] const Vocabularies& vocabularies() const { return vocabularies_; }
  [[nodiscard]] const Corpus& train() const { return corpora_.at(0); }
  // Returns null if the file has no validation corpus.
  [[nodiscard]] const Corpus* valid() const { return corpora_.size() > 1 ? &corpora_[1] : nullptr; }

 private:
  std::string path_;
  nlohmann::json options_;
  Vocabularies vocabularies_;
  std::vector<Corpus> corpora_;
};

}  // namespace nmt
