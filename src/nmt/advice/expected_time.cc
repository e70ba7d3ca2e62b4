#include "nmt/advice/expected_time.h"

#include "nmt/advice/projection.h"

namespace nmt {

double expected_epoch_seconds(const Batches& batches, Learner& learner) {
  constexpr int kTimedUpdates = 8;
  kernels::Backend& backend = learner.model().backend();
  const auto seconds_of = [&](const Stratum& stratum) {
    const profiler::Stopwatch watch;
    learner.update(stratum.batch, 0, 0);
    backend.take_loss();  // This waits for the back end.
    return watch.seconds();
  };

  const std::vector<Stratum> strata = stratify(batches, kTimedUpdates);
  // The largest batch touches most of the memory. A device that loads code and builds graphs needs every shape.
  for (const Stratum& stratum : strata) {
    if (backend.traits().loads_lazily || &stratum == &strata.back()) seconds_of(stratum);
  }
  double seconds = 0;
  for (const Stratum& stratum : strata) seconds += stratum.batches * seconds_of(stratum);
  learner.optimizer().restart();
  backend.set_update_counters({});
  return seconds;
}

}  // namespace nmt
