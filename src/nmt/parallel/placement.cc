#include "nmt/parallel/placement.h"

#include <fmt/ranges.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <set>

#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"
#include "nmt/base/system.h"
#include "nmt/parallel/mpi_ranks.h"

namespace nmt {
namespace {

std::string environment_text(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

struct Launch {
  const char* launcher;
  const char* variable;  // This variable shows that there are several processes.
  int processes;         // There are at least this many.
  bool offers_mpi = true;
};

// The innermost launcher decides, since mpirun may itself run inside a step of Slurm. Some give only each one's rank.
std::optional<Launch> find_launch() {
  const auto is_set = [](const char* name) { return !environment_text(name).empty(); };
  const auto by_size = [](const char* launcher, const char* variable, bool offers_mpi) {
    const int size = std::atoi(environment_text(variable).c_str());
    return size > 1 ? std::optional(Launch{launcher, variable, size, offers_mpi}) : std::nullopt;
  };
  const auto by_rank = [](const char* launcher, const char* variable) {
    return Launch{launcher, variable, std::atoi(environment_text(variable).c_str()) + 1};
  };
  if (is_set("OMPI_COMM_WORLD_SIZE")) return by_size("Open MPI's mpirun", "OMPI_COMM_WORLD_SIZE", true);
  if (is_set("PMI_SIZE"))
    return by_size("A PMI launcher, such as MPICH's mpiexec or srun --mpi=pmi2,", "PMI_SIZE", true);
  if (is_set("PMI_PORT") && is_set("PMI_ID")) return by_rank("MPICH's mpiexec", "PMI_ID");
  if (is_set("SLURM_STEP_NUM_TASKS")) return by_size("Slurm's srun", "SLURM_STEP_NUM_TASKS", is_set("PMIX_RANK"));
  if (is_set("PMIX_RANK")) return by_rank("A PMIx launcher", "PMIX_RANK");
  return std::nullopt;
}

struct Peers {
  int before = 0;
  int count = 0;
};

// Finds the ranks on this host that give the same text.
Peers peers_with(Ranks& ranks, const std::string& trait) {
  const std::vector<std::string> all = ranks.all_gather(host_name() + ' ' + trait, nullptr);
  const auto mine = all.begin() + ranks.rank();
  return {static_cast<int>(std::count(all.begin(), mine, *mine)), static_cast<int>(std::ranges::count(all, *mine))};
}

// The launcher gives each rank a process group, whose first process may be a script around this one.
pid_t launcher_process() {
  std::ifstream status(fmt::format("/proc/{}/status", getpgrp()));
  pid_t parent = getppid();
  for (std::string word; status >> word;) {
    if (word == "PPid:") status >> parent;
  }
  return parent;
}

// Unless it is told otherwise, Open MPI binds each rank to one core or socket, so a host with one rank would use one
// core. Where that leaves cores idle, the host's ranks take all that the launcher may use, and divide them.
void undo_default_binding(Ranks& ranks) {
  cpu_set_t own{};
  cpu_set_t launchers{};
  const bool is_known = sched_getaffinity(0, sizeof(own), &own) == 0 &&
                        sched_getaffinity(launcher_process(), sizeof(launchers), &launchers) == 0;
  const std::vector<std::string> hosts = ranks.all_gather(host_name(), nullptr);
  cpu_set_t used{};
  for (int rank = 0; cpu_set_t other : ranks.all_gather_values(own)) {
    if (hosts[rank++] == hosts[ranks.rank()]) CPU_OR(&used, &used, &other);
  }
  const auto is_set = [](const char* name) { return !environment_text(name).empty(); };
  const bool was_asked =
      std::ranges::any_of(std::array{"OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_rmaps_base_mapping_policy",
                                     "OMPI_MCA_hwloc_base_cpu_set", "OMPI_MCA_hwloc_base_cpu_list",
                                     "OMPI_MCA_rmaps_base_cpus_per_rank", "OMPI_MCA_orte_rankfile"},
                          is_set);
  if (!is_known || !is_set("OMPI_MCA_orte_bound_at_launch") || was_asked || CPU_EQUAL(&used, &launchers)) return;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task"))
    sched_setaffinity(std::stoi(thread.path().filename()), sizeof(launchers), &launchers);
}

}  // namespace

void declare(OptionTable& table, ParallelOptions& options) {
  table.section("Several processes", Restart::never).per_process();
  table.add("comm_timeout", options.timeout_seconds, {0.1, 1e7},
            "Under mpirun, all processes end within this many seconds once one is lost. None may be over 60% of it "
            "behind another.");
}

std::unique_ptr<Ranks> join_launch(double timeout_seconds) {
  const std::optional<Launch> launch = find_launch();
  if (!launch) return std::make_unique<Ranks>();
  const auto refusal = [&](std::string_view finding) {
    return Error(
        "{} started several processes ({}={}), but {}, so each would train alone. Start them with the mpirun of "
        "the MPI that nmt was built with, or with srun --mpi=pmix. For a run of its own, unset that variable",
        launch->launcher, launch->variable, environment_text(launch->variable), finding);
  };
  if (!launch->offers_mpi) throw refusal("without MPI");
  std::unique_ptr<Ranks> ranks = join_mpi(timeout_seconds);
  if (ranks->size() < launch->processes) throw refusal(fmt::format("MPI sees {}", ranks->size()));
  undo_default_binding(*ranks);
  return ranks;
}

Neighbours neighbours_of(Ranks& ranks) {
  const std::string host = host_name() + '\n';
  const std::vector<std::string> all = ranks.all_gather(host + own_control_groups(), nullptr);
  Neighbours neighbours;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (rank != ranks.rank() && all[rank].starts_with(host)) neighbours.push_back(all[rank].substr(host.size()));
  }
  return neighbours;
}

void place_rank(const ParallelOptions& options, Ranks& ranks, DeviceOptions& device) {
  device.sharing = {peers_with(ranks, fmt::format("{}", Machine::current().allowed_cpus)).count,
                    peers_with(ranks, "").count};
  // A scheduler may show each process only its own GPU. That is then GPU 1 to all of them, and where control groups
  // confine the devices, it even has the same number in every process's variable.
  const std::string visible = environment_text("CUDA_VISIBLE_DEVICES");
  Peers peers = peers_with(ranks, visible);
  if (!visible.empty() && visible.find(',') == std::string::npos && options.gpuids.size() == 1) peers = {0, 1};

  const std::vector<int>& ids = options.gpuids;
  if (ids.empty() || ids == std::vector{0}) return;
  const std::string flag = fmt::format("-gpuid {}", fmt::join(ids, " "));
  if (std::ranges::count(ids, 0) > 0 || std::set(ids.begin(), ids.end()).size() != ids.size())
    throw UsageError("{} must list different GPUs, counted from 1", flag);
  if (std::ssize(ids) != peers.count) {
    if (ranks.size() == 1)
      throw UsageError("{0} needs a process for each GPU. Run: mpirun -n {1} nmt-train {0} ...", flag, ids.size());
    throw UsageError("{} must list a GPU for each of the {} processes on {}", flag, peers.count, host_name());
  }
  device.gpuid = ids[peers.before];
}

}  // namespace nmt
