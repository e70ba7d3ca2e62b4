#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

// Facts about this build, this process and its machine.
namespace nmt {

[[nodiscard]] const char* version();
// This folder holds the sample and the configurations, in an installation and in a build folder alike.
[[nodiscard]] std::filesystem::path installed_data_folder();
[[nodiscard]] std::string host_name();
[[nodiscard]] std::string processor_name();
[[nodiscard]] std::int64_t installed_memory_bytes();
[[nodiscard]] std::int64_t resident_bytes();
[[nodiscard]] std::int64_t peak_resident_bytes();
[[nodiscard]] std::int64_t mapped_bytes();
// Returns the folders of the process's control groups and of those above them. `root` holds sys/ and proc/.
[[nodiscard]] std::vector<std::filesystem::path> control_groups(const std::filesystem::path& root);
// The seconds that all the process's threads have run.
struct CpuTime {
  double user = 0;
  double system = 0;
};
[[nodiscard]] CpuTime cpu_time();
// Returns the two together.
[[nodiscard]] double cpu_seconds();
// Returns how long the process's threads have been ready to run but had no core, or 0 if the kernel does not count
// that.
[[nodiscard]] double run_queue_seconds();

}  // namespace nmt
