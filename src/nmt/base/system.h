#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

// Facts about this build, this process and its machine.
namespace nmt {

[[nodiscard]] const char* version();
// Holds the sample and the configurations, in an installation and in a build folder alike.
[[nodiscard]] std::filesystem::path installed_data_folder();
[[nodiscard]] std::string host_name();
[[nodiscard]] std::string processor_name();
[[nodiscard]] std::int64_t installed_memory_bytes();
[[nodiscard]] std::int64_t resident_bytes();
[[nodiscard]] std::int64_t peak_resident_bytes();
[[nodiscard]] std::int64_t mapped_bytes();
// The folders of the process's control groups and of those above them. `root` holds sys/ and proc/.
[[nodiscard]] std::vector<std::filesystem::path> control_groups(const std::filesystem::path& root);
// Of all threads, in the program and in the kernel.
[[nodiscard]] double cpu_seconds();

}  // namespace nmt
