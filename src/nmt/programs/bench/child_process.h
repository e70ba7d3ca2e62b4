#pragma once

#include <string>
#include <vector>

namespace nmt {

// Runs one of the programs that lie beside this one, with all its output in `log_path`. It ends if this process does.
// Throws, with the program's own message, unless it succeeds.
void run_sibling(const std::string& program, std::vector<std::string> arguments, const std::string& log_path);

}  // namespace nmt
