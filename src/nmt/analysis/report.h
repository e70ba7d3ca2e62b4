#pragma once

#include <string>
#include <vector>

#include "nmt/analysis/comparison.h"

namespace nmt {

// Returns one HTML page that needs no other file. See Record::epoch for `epoch`.
[[nodiscard]] std::string html_report(const std::vector<Record>& records, int epoch, const Comparison& comparison);

}  // namespace nmt
