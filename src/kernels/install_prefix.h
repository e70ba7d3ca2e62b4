#pragma once

#include <filesystem>

namespace nmt::kernels {

// Returns the folder that holds bin, lib and share, from the path of the program or the library that this code is in.
[[nodiscard]] std::filesystem::path install_prefix();

}  // namespace nmt::kernels
