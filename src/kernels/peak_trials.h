#pragma once

#include <algorithm>

#include "profiler/clock.h"

namespace nmt::kernels {

// Measures how much `work` does in a second, in the unit that it returns. It takes the best of several short trials,
// since anything else on the machine can only slow one down.
template <class Work>
double best_rate_of_trials(const Work& work) {
  constexpr int kTrials = 12;
  constexpr double kTrialSeconds = 0.01;
  double best = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const profiler::Stopwatch watch;
    double done = 0;
    while (watch.seconds() < kTrialSeconds) done += work();
    best = std::max(best, done / watch.seconds());
  }
  return best;
}

}  // namespace nmt::kernels
