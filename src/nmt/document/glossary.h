#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/document/protected_spans.h"

namespace nmt {

struct Term {
  std::string source;
  std::string target;
};

// How a text spells a term.
enum class Spelling : std::uint8_t { exact, first_capital, more_capitals };

struct TermMatch : TextRange {
  std::string_view target;
  Spelling spelling = Spelling::exact;
};

// Terms with their required translations. Copies share them.
class Glossary {
 public:
  static constexpr std::size_t kMaxSourceBytes = 1000;

  // A term's source is normalised, and its key is that in lower case.
  struct Entry : Term {
    std::string key;
  };

  Glossary() = default;
  // Throws as `check` does. Of two terms with the same source, the later one counts.
  explicit Glossary(const std::vector<Term>& terms);
  // Throws if a side is blank, or the source is too long.
  static void check(const Term& term);

  [[nodiscard]] std::size_t size() const { return entries_ ? entries_->size() : 0; }
  // Returns the entries in the order of their keys, from the first whose key is not less than this one.
  [[nodiscard]] std::span<const Entry> from(std::string_view key) const;
  // Returns a source that came with two targets, if there is one.
  [[nodiscard]] const std::optional<std::string>& contradiction() const { return contradiction_; }

 private:
  std::shared_ptr<const std::vector<Entry>> entries_;
  std::optional<std::string> contradiction_;
};

// Finds the terms in a text from left to right, each as long as it can be and between word borders. The text may have
// other quotes and dashes than a term, and more capitals. Where two glossaries have the same source, the first counts.
[[nodiscard]] std::vector<TermMatch> match_terms(std::string_view text, std::span<const Glossary* const> glossaries);

}  // namespace nmt
