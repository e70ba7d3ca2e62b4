#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

// What a run adds to its best checkpoint once training is over. Both replace the file atomically, and keep its training
// state.
namespace nmt {

// The first model of each other file becomes a further member, in the place of any that the file had. A search that was
// tuned for those goes with them.
void set_members(const std::string& path, const std::vector<std::string>& others);
// See Checkpoint::search.
void set_search(const std::string& path, const nlohmann::json& search);

}  // namespace nmt
