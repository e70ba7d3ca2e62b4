#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "nmt/base/log.h"

namespace nmt {

// Makes a token fit for a message. It may be a megabyte long, and may hold characters that a terminal obeys.
[[nodiscard]] std::string shown_token(std::string_view token);

// How much of one side's text a vocabulary lacks.
struct UnknownTokens {
  std::int64_t tokens = 0;
  std::int64_t unknown = 0;
  std::vector<std::string> examples;  // The most frequent comes first.
  std::string markup;                 // An unknown token that looks like a tag is kept here.

  // Logs the share, as a warning if it is above a few percent.
  void report(std::string_view files, std::string_view side, Log& log) const;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UnknownTokens, tokens, unknown, examples, markup)

// Looks over one side's tokens for what a model would lose in silence. Its memory is bounded.
class TokenSurvey {
 public:
  void add(std::string_view token, bool known, std::int64_t count = 1);

  [[nodiscard]] UnknownTokens unknown() const;
  // Whether the tokens are whole phrases of a script that puts no spaces between its words.
  [[nodiscard]] bool lacks_spaces() const;

 private:
  UnknownTokens totals_;
  std::unordered_map<std::string, std::int64_t> unknown_counts_;
  double unspaced_syllables_ = 0;
};

}  // namespace nmt
