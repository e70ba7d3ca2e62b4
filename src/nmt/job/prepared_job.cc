#include "nmt/job/prepared_job.h"

#include "nmt/job/rank_checks.h"

namespace nmt {

PreparedJob prepare_job(TrainFlags& flags, const Invocation& invocation, Ranks& ranks) {
  PreparedJob job{resolve_options(flags.options, flags.table, ranks)};
  check_options(flags.monitoring, flags.table, flags.options.saves());
  check_paths(invocation, flags.table);
  check_same_options(job.training, flags.table, ranks);
  if (!ranks.is_root()) return job;
  job.monitoring = flags.monitoring;
  job.logging = flags.logging;
  job.folders = std::make_unique<NewFolders>("-save_model", flags.options.save_model);
  save_config(invocation, flags.table);
  return job;
}

}  // namespace nmt
