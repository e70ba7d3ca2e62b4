#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/base/log.h"
#include "nmt/document/protected_spans.h"

namespace nmt {

struct Term {
  std::string source;
  std::string target;
};

// Terms with their required translations. Copies share them.
class Glossary {
 public:
  Glossary() = default;
  // Normalises the sources, and throws if a side is blank. Of two with the same source, the later one counts.
  explicit Glossary(std::vector<Term> terms);
  // Reads lines that have a tab or ||| between the two sides.
  static Glossary read(const std::string& path, Log& log);

  [[nodiscard]] std::size_t size() const { return terms_ ? terms_->size() : 0; }
  // Returns the first term whose source starts with this text, or null. One that equals the text comes first.
  [[nodiscard]] const Term* starting_with(std::string_view text) const;

 private:
  std::shared_ptr<const std::vector<Term>> terms_;  // The terms are sorted by source.
  std::optional<std::string> contradiction_;        // This source came with two targets.
};

struct TermMatch : TextRange {
  std::string_view target;
};

// Finds the terms in a text from left to right, each as long as it can be and between word borders. Where two
// glossaries have the same source, the first counts.
[[nodiscard]] std::vector<TermMatch> match_terms(std::string_view text, std::span<const Glossary* const> glossaries);

}  // namespace nmt
