#pragma once

#include <vector>

#include "nmt/profile/record.h"
#include "nmt/programs/profile/profile_tool.h"

namespace nmt {

// Measures the options' device, and writes its description. It takes no records.
void run_calibrate(const std::vector<Record>& records, const ProfileToolOptions& options);

// Prints the first record's epoch on the options' device, and writes it as a record if -output names a file.
void run_predict(const std::vector<Record>& records, const ProfileToolOptions& options);

}  // namespace nmt
