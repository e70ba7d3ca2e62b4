#pragma once

#include <array>
#include <cstdint>

namespace nmt::kernels {

// The library that multiplies the CPU back end's tiles. `automatic` is oneDNN on AMX, and otherwise `builtin`.
enum class GemmLibrary : std::uint8_t { automatic, onednn, builtin, blas, eigen };

inline constexpr std::array kGemmLibraryNames{"auto", "onednn", "builtin", "blas", "eigen"};

constexpr bool lacks_int8(GemmLibrary library) { return library == GemmLibrary::blas || library == GemmLibrary::eigen; }

}  // namespace nmt::kernels
