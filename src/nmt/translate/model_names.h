#pragma once

#include <string>

namespace nmt {

// Returns the file that a value of -model stands for. A file of that name comes first, then ours for OpenNMT's .t7
// name, and then the best or else the latest checkpoint of the run with that prefix. Throws if there is none.
[[nodiscard]] std::string find_model(const std::string& name);

}  // namespace nmt
