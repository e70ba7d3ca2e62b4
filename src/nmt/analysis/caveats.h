#pragma once

#include <string>
#include <vector>

#include "nmt/profile/record.h"

namespace nmt {

// Says why an epoch's figures cannot be taken at face value: the run was starved of CPU, the epoch never ran, or its
// children take longer than their parent. Starvation comes first. Each sentence begins with `subject`.
[[nodiscard]] std::vector<std::string> caveats(const Record& record, const EpochProfile& epoch,
                                               const std::string& subject);

}  // namespace nmt
