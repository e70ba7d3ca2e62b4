#pragma once

#include <string>
#include <string_view>

namespace nmt {

// OpenNMT's scripts name .t7 files. If there is no such file, this returns ours with the same stem and this extension,
// where that exists. P_final.t7 finds the run's latest checkpoint. It throws for a file that Torch really wrote.
[[nodiscard]] std::string resolve_torch_name(const std::string& path, std::string_view extension);

}  // namespace nmt
