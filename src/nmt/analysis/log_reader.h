#pragma once

#include <string>
#include <string_view>

#include "nmt/profile/record.h"

namespace nmt {

// Reads a plain log or a pasted tree. `path` names it in errors. The result has at least one epoch.
[[nodiscard]] Record parse_log(std::string_view text, const std::string& path);

}  // namespace nmt
