#include "nmt/parallel/placement.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"
#include "nmt/base/system.h"

namespace nmt {
namespace {

std::string environment_text(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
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

}  // namespace

void declare(OptionTable& table, ParallelOptions& options) {
  using enum Restart;
  table.section("Several processes");
  table
      .add("comm_timeout", options.timeout_seconds, {0.1, 1e7},
           "Under mpirun, the job ends with an error if a process is this many seconds behind another.")
      .inherit(never);
}

std::unique_ptr<Ranks> join_launch(double timeout_seconds) {
  const auto several = [](const char* name) { return std::atoi(environment_text(name).c_str()) > 1; };
  const bool launched = several("OMPI_COMM_WORLD_SIZE") || several("PMI_SIZE") ||
                        (several("SLURM_STEP_NUM_TASKS") && !environment_text("PMIX_RANK").empty());
  return launched ? join_mpi(timeout_seconds) : std::make_unique<Ranks>();
}

void place_rank(const ParallelOptions& options, Ranks& ranks, DeviceOptions& device) {
  device.sharing = {peers_with(ranks, fmt::format("{}", Machine::current().allowed_cpus)).count,
                    peers_with(ranks, "").count};
  // A scheduler may show each process only its own GPU, which is then GPU 1 to all of them.
  const Peers peers = peers_with(ranks, environment_text("CUDA_VISIBLE_DEVICES"));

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
