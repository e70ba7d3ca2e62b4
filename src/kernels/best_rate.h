#pragma once

#include <algorithm>

#include "profiler/clock.h"

namespace nmt::kernels {

// The operations per second of `burn`, which returns how many it did. The best of several short trials, since
// anything else on the machine can only slow one down.
template <class Burn>
double best_rate(const Burn& burn) {
  constexpr int kTrials = 12;
  constexpr double kTrialSeconds = 0.01;
  double best = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const profiler::Stopwatch watch;
    double operations = 0;
    while (watch.seconds() < kTrialSeconds) operations += burn();
    best = std::max(best, operations / watch.seconds());
  }
  return best;
}

}  // namespace nmt::kernels
