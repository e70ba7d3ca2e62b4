#pragma once

#include <string>
#include <vector>

#include "nmt/profile/record.h"

namespace nmt {

// Says in plain words what an epoch's largest cost is, what runs far below the peak, and what could help.
[[nodiscard]] std::vector<std::string> findings(const Record& record, const EpochProfile& epoch);

// A part of an epoch that overlaps no other.
struct Part {
  std::string name;
  double seconds = 0;
  double flops = 0;
};

// Returns the main node's children, with the generator and the criterion taken out of the decoder, and then the rest.
[[nodiscard]] std::vector<Part> parts_of(const profiler::Node& main);

constexpr const char* kOutputLayer = "generator + criterion";

}  // namespace nmt
