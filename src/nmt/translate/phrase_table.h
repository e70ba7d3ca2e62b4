#pragma once

#include <string>
#include <unordered_map>

#include "nmt/base/log.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {

using PhraseTable = std::unordered_map<std::string, std::string>;

// Reads lines of `source token|||translation`. A later line replaces an earlier one.
[[nodiscard]] PhraseTable read_phrase_table(const std::string& path, TextRules rules, Log& log);

}  // namespace nmt
