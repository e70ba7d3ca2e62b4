#pragma once

#include <utility>

// cuDNN and NCCL are large and often absent, so the module does not link them. Each loads when it is first called.
namespace nmt::kernels::cuda {

// Throws DeviceUnavailable, naming the library, if it or the function is missing. The library is never unloaded.
[[nodiscard]] void* import_function(const char* library, const char* name);

}  // namespace nmt::kernels::cuda

// Hides a function of a library's header behind an object of the same name, which looks it up on the first call.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define NMT_IMPORT(library, function)                                                                         \
  constexpr auto function = [](auto&&... arguments) {                                                         \
    static const auto address = reinterpret_cast<decltype(&::function)>(import_function(library, #function)); \
    return address(std::forward<decltype(arguments)>(arguments)...);                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)
