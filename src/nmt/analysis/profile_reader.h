#pragma once

#include <string>

#include "nmt/profile/record.h"

namespace nmt {

// Takes a record, a plain or JSON log of ours or of OpenNMT's, or a pasted tree. The result has at least one epoch.
[[nodiscard]] Record parse_profile(const std::string& text, const std::string& path);
[[nodiscard]] Record read_profile(const std::string& path);

}  // namespace nmt
