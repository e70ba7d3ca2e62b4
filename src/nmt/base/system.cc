#include "nmt/base/system.h"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <optional>
#include <sstream>

#include "kernels/install_prefix.h"

namespace nmt {
namespace {

// Reads a field from a file of `key: value` lines. The result is empty if it is not there.
std::string proc_field(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::size_t value = line.find_first_not_of(" \t:", key.size());
    if (line.starts_with(key) && value != std::string::npos) return line.substr(value);
  }
  return {};
}

std::int64_t status_bytes(std::string_view key) {
  return std::atoll(proc_field("/proc/self/status", key).c_str()) * 1024;
}

struct GroupMount {
  std::filesystem::path group;  // A container sees only its own part of the hierarchy.
  std::filesystem::path point;
};

// cgroup v2 has one hierarchy, which lists no controllers. In v1 a mount's options name them.
std::optional<GroupMount> find_group_mount(const std::filesystem::path& root, const std::string& controllers) {
  const std::string wanted = ',' + controllers.substr(0, controllers.find(',')) + ',';
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {  // "id parent device group point ... - type source options"
    std::istringstream stream(line);
    const std::vector<std::string> fields(std::istream_iterator<std::string>(stream), {});
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    const bool has_controller = (',' + fields.back() + ',').find(wanted) != std::string::npos;
    if (controllers.empty() ? type == "cgroup2" : type == "cgroup" && has_controller) return {{fields[3], fields[4]}};
  }
  return std::nullopt;
}

}  // namespace

const char* version() { return NMT_VERSION; }

std::filesystem::path installed_data_folder() { return kernels::install_prefix() / "share/nmt"; }

std::string host_name() {
  utsname system{};
  return uname(&system) == 0 ? system.nodename : "unknown";
}

std::string processor_name() {
  if (std::string name = proc_field("/proc/cpuinfo", "model name"); !name.empty()) return name;
  utsname system{};
  return uname(&system) == 0 ? system.machine : "unknown";
}

std::int64_t installed_memory_bytes() { return std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

std::int64_t resident_bytes() { return status_bytes("VmRSS"); }

std::int64_t peak_resident_bytes() { return status_bytes("VmHWM"); }

std::int64_t mapped_bytes() { return status_bytes("VmSize"); }

std::vector<std::filesystem::path> control_groups(const std::filesystem::path& root) {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // "id:controllers:path"
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::optional<GroupMount> mount = find_group_mount(root, line.substr(first + 1, second - first - 1));
    if (!mount) continue;
    folders.push_back(root / mount->point.relative_path());
    for (const std::filesystem::path& part :
         std::filesystem::path(line.substr(second + 1)).lexically_relative(mount->group)) {
      if (part == "." || part == "..") break;
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

CpuTime cpu_time() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return {seconds(usage.ru_utime), seconds(usage.ru_stime)};
}

double cpu_seconds() {
  const CpuTime time = cpu_time();
  return time.user + time.system;
}

double run_queue_seconds() {
  double seconds = 0;
  std::error_code unknown;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", unknown)) {
    double running = 0;  // Both are in nanoseconds.
    double waiting = 0;
    std::ifstream(task.path() / "schedstat") >> running >> waiting;
    seconds += waiting / 1e9;
  }
  return seconds;
}

}  // namespace nmt
