#pragma once

#include <string>
#include <vector>

#include "profiler/tree.h"

namespace nmt {

constexpr const char* kOutputLayer = "generator + criterion";

// A part of an epoch that overlaps no other. It holds `nodes` without `excluded`, which point into the epoch's tree.
struct Part {
  std::string name;
  double seconds = 0;
  std::vector<const profiler::Node*> nodes;
  std::vector<const profiler::Node*> excluded;
};

// Returns the main node's children, with the generator and the criterion taken out of the decoder, and then the rest.
[[nodiscard]] std::vector<Part> parts_of(const profiler::Node& main);

}  // namespace nmt
