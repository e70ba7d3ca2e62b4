#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "nmt/text/speller.h"

namespace nmt {

// Tells whether the lines of one side are the entries of a word list, and how they are written. It looks at the first
// lines only, so its memory is bounded.
class EntrySurvey {
 public:
  void add(std::string_view line);

  // Whether the lines are short runs of symbols with spaces between them, as "k a m b j o" is.
  [[nodiscard]] bool has_spaced_symbols() const;
  // Whether they are that, or a word or two with any tags, as "walk V;PST" is.
  [[nodiscard]] bool has_entries() const;
  // Spaced symbols need no speller, since they are tokens already.
  [[nodiscard]] std::optional<Speller> speller() const;

 private:
  // Whether each line is one of many words, followed by some of a few others, as "walk v pst" is.
  [[nodiscard]] bool has_trailing_tags() const;

  std::int64_t lines_ = 0;
  std::int64_t short_lines_ = 0;
  std::int64_t lines_with_words_ = 0;  // These have more than tags.
  std::int64_t tokens_ = 0;
  std::int64_t tokens_with_letters_ = 0;
  std::int64_t long_tokens_ = 0;  // These are no tags, and too long for a symbol.
  std::int64_t letters_ = 0;
  std::map<std::string, std::int64_t, std::less<>> counts_;
  std::set<std::string, std::less<>> later_tokens_;  // These follow the first word of a line.
};

}  // namespace nmt
