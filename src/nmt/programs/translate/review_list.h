#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nmt/translate/translation_types.h"

namespace nmt {

// Collects the translations of a run, and picks those that a person should check.
class ReviewList {
 public:
  void add(const TextRequest& request, const TextTranslation& translation);
  // Returns as CSV this share of the lines that were translated, and any other that has a notice, least confident
  // first.
  [[nodiscard]] std::string take_csv(double share);

 private:
  struct Line {
    std::int64_t number = 0;
    double confidence = 0;
    std::string source;
    std::string translation;
    std::string notices;
  };

  std::vector<Line> lines_;
};

}  // namespace nmt
