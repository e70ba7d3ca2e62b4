#pragma once

#include <string>
#include <vector>

#include "nmt/profile/record.h"

namespace nmt {

struct Difference {
  std::string name;
  std::vector<std::string> values;  // Each run has a value, which is empty where it is unknown.
};

// Lists the hardware, options and versions that are known to differ between the runs, the hardware first.
[[nodiscard]] std::vector<Difference> differences_of(const std::vector<Record>& records);

}  // namespace nmt
