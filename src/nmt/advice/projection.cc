#include "nmt/advice/projection.h"

#include "nmt/advice/timed_strata.h"
#include "nmt/analysis/findings.h"
#include "nmt/base/numbers.h"
#include "nmt/profile/profile_line.h"
#include "nmt/profile/rank_spread.h"

namespace nmt {

void project_epoch(Learner& learner, int updates, Recorder& recorder, Log& log) {
  const Batches& batches = learner.batches();
  log.info("Timing {} of the {} updates", std::min(updates, batches.updates()), with_commas(batches.updates()));
  TimedStrata strata(learner, updates);
  (void)recorder.take();
  (void)learner.model().backend().take_overheads();

  BatchTimes times;
  const profiler::Stopwatch watch;
  for (int turn = 0; turn < strata.size(); ++turn) {
    const BatchShape shape = batches.group_shape(strata.stratum(turn).batch);
    recorder.begin_step(turn + 1, shape);
    times.add(shape, strata.time(turn));
  }
  const EpochProfile taken = recorder.take();
  const double seconds = watch.seconds();
  EpochProfile epoch = strata.epoch();
  epoch.batches = 0;
  for (const int group : batches.mix().groups_of(1)) {
    epoch.batches += std::ssize(batches.group(group));
    epoch.sentences += batches.group_shape(group).sentences;
  }
  epoch.cpu_seconds = taken.cpu_seconds * epoch.tree.seconds / seconds;
  epoch.run_queue_seconds = taken.run_queue_seconds * epoch.tree.seconds / seconds;
  times.describe(epoch);
  if (learner.ranks().size() > 1) epoch = merge_ranks(epoch, batches.updates(), learner.ranks());
  log.info("projection: {}", profile_line(epoch.tree));
  report_with_findings(epoch, recorder, log);
}

double expected_epoch_seconds(Learner& learner) {
  constexpr int kTimedUpdates = 8;
  const double seconds = time_strata(learner, kTimedUpdates).tree.seconds;
  learner.optimizer().restart();
  learner.model().backend().set_update_counters({});
  if (learner.profiler() != nullptr) learner.profiler()->reset();
  return seconds;
}

}  // namespace nmt
