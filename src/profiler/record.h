#pragma once

#include <string>

#include "profiler/tree.h"

namespace nmt::profiler {

// What a record says of its run beside the tree. A field that is left empty or zero is unknown.
struct RunFacts {
  std::string program = "C++";
  std::string processor;
  int threads = 0;
  double peak_flops = 0;
  double bytes_per_second = 0;  // With the peak, the memory's bandwidth and a barrier's time give the roofline.
  double step_seconds = 0;
};

// Returns the tree as the JSON record that nmt-profile shows, compares and reports. Names must be UTF-8.
[[nodiscard]] std::string format_record(const Node& root, const RunFacts& facts = {});

}  // namespace nmt::profiler
