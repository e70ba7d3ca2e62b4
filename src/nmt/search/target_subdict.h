#pragma once

#include <string>

#include "nmt/base/log.h"
#include "nmt/model/shortlist.h"
#include "nmt/text/vocabularies.h"

namespace nmt {

// Reads a list of target tokens, one a line, as a shortlist that is the same for every sentence.
[[nodiscard]] Shortlist read_target_subdict(const std::string& path, const Vocabularies& vocabularies, Log& log);

}  // namespace nmt
