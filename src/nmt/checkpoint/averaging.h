#pragma once

#include <string>
#include <vector>
#include "nmt/checkpoint/safetensors.h"

namespace nmt {

// Writes the mean of one or more checkpoints' weights, with what translation needs and nothing of the runs that trained
// them. Throws if they differ in architecture or vocabularies.
void export_average(const std::vector<std::string>& paths, const std::string& output, StoredType type);

}  // namespace nmt
