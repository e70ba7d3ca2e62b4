#include "nmt/device/thread_count.h"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <set>
#include <sstream>

#include "nmt/base/errors.h"
#include "nmt/base/system.h"

namespace nmt {
namespace {

namespace fs = std::filesystem;

constexpr int kUnlimited = std::numeric_limits<int>::max();

int parse_omp_num_threads(const std::string& text) {
  // A list gives the threads of each level of nesting. Ours is the first, and OpenMP allows spaces around it.
  std::istringstream first(text.substr(0, text.find(',')));
  int threads = 0;
  if (std::string rest; !(first >> threads) || first >> rest || threads < 1 || threads > kMaxThreads) {
    throw UsageError("OMP_NUM_THREADS must be a whole number from 1 to {}, not '{}'", kMaxThreads, text);
  }
  return threads;
}

// Hardware threads of one core share its FMA units, so a second one adds nothing.
int physical_cores(const Machine& machine) {
  std::set<std::string> cores;
  for (const int cpu : machine.allowed_cpus) {
    std::string siblings = std::to_string(cpu);
    std::ifstream(machine.root / fmt::format("sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)) >>
        siblings;
    cores.insert(siblings);
  }
  return std::clamp(static_cast<int>(cores.size()), 1, kMaxThreads);
}

int quota_of_group(const fs::path& group) {
  long long quota = 0;
  long long period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {  // This is cgroup v2, where no limit reads "max".
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;          // This is cgroup v1, where no limit reads -1.
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<int>(std::clamp<long long>(quota / period, 1, kMaxThreads)) : kUnlimited;
}

// Returns the tightest quota, in whole cores, of the process's control group and of those above it.
int quota_cores(const Machine& machine) {
  int cores = kUnlimited;
  for (const fs::path& group : control_groups(machine.root)) cores = std::min(cores, quota_of_group(group));
  return cores;
}

}  // namespace

Machine Machine::current() {
  Machine machine;
  if (const char* text = std::getenv("OMP_NUM_THREADS"); text != nullptr && *text != '\0')
    machine.omp_num_threads = text;

  // With OMP_PROC_BIND, the runtime has already narrowed this thread to the first of its places.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cpus(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cpus.data());
    machine.allowed_cpus.insert(machine.allowed_cpus.end(), cpus.begin(), cpus.end());
  }
  // The kernel refuses a mask that is smaller than its number of possible CPUs, and one cpu_set_t holds only 1,024.
  constexpr int kSets = 16;
  std::array<cpu_set_t, kSets> allowed{};
  if (!machine.allowed_cpus.empty() || sched_getaffinity(0, sizeof(allowed), allowed.data()) != 0) return machine;
  for (int cpu = 0; cpu < kSets * CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof(allowed), allowed.data())) machine.allowed_cpus.push_back(cpu);
  }
  return machine;
}

ThreadCount choose_thread_count(int requested, const Machine& machine) {
  if (requested > 0) return {requested, "-threads"};
  if (machine.omp_num_threads) return {parse_omp_num_threads(*machine.omp_num_threads), "OMP_NUM_THREADS"};
  const int cores = std::max(1, physical_cores(machine) / machine.sharing.cores);
  const int quota = std::max(1, quota_cores(machine) / machine.sharing.host);
  if (quota < cores) return {quota, "the container's CPU quota"};
  return {cores,
          fmt::format("{}the physical cores that affinity allows", machine.sharing.cores > 1 ? "its share of " : "")};
}

}  // namespace nmt
