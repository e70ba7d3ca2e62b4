#pragma once

#include <string>

#include "nmt/profile/record.h"

namespace nmt {

// Formats one epoch for people: its tree to that depth, the roofline, the memory, and last the findings.
[[nodiscard]] std::string run_text(const Record& record, const EpochProfile& epoch, int depth);

}  // namespace nmt
