#pragma once

#include <cstdint>
#include <string>

// Facts about this build, this process and its machine.
namespace nmt {

[[nodiscard]] const char* version();
[[nodiscard]] std::string processor_name();
[[nodiscard]] std::int64_t installed_memory_bytes();
[[nodiscard]] std::int64_t resident_bytes();
[[nodiscard]] std::int64_t peak_resident_bytes();
// Of all threads, in the program and in the kernel.
[[nodiscard]] double cpu_seconds();

}  // namespace nmt
