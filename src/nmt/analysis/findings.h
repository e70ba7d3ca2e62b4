#pragma once

#include <string>
#include <vector>

#include "nmt/profile/recorder.h"

namespace nmt {

// Says in plain words what an epoch's largest cost is, what runs far below its bound, and what could help.
[[nodiscard]] std::vector<std::string> observations(const Record& record, const EpochProfile& epoch);
// Returns the epoch's caveats, and then those observations.
[[nodiscard]] std::vector<std::string> findings(const Record& record, const EpochProfile& epoch);

// Has the recorder report the epoch, and ends that part of the log with the findings.
void report_with_findings(const EpochProfile& epoch, Recorder& recorder, Log& log);

}  // namespace nmt
