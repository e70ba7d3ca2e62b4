// What a scope costs, beside the two clock reads that it cannot do without.
#include <benchmark/benchmark.h>

#include "profiler/profiler.h"

namespace nmt::profiler {
namespace {

void empty_loop(benchmark::State& state) {
  for (auto iteration : state) benchmark::DoNotOptimize(iteration);
}

void two_clock_reads(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(now());
    benchmark::DoNotOptimize(now());
  }
}

void enter_scopes(benchmark::State& state, Profiler* profiler) {
  const Scope parent(profiler, "parent");
  for (const char* sibling : {"rows", "embedding", "input"}) const Scope scope(profiler, sibling);
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(profiler);
    const Scope scope(profiler, "recurrence");
  }
}

void scope_on(benchmark::State& state) {
  Profiler profiler;
  enter_scopes(state, &profiler);
}

void scope_off(benchmark::State& state) { enter_scopes(state, nullptr); }

void region_of_two(benchmark::State& state) {
  Profiler profiler;
  const Scope parent(&profiler, "parent");
  for ([[maybe_unused]] auto iteration : state) {
    Region region(&profiler, 2);
    const Region::Worker worker(region);
  }
}

BENCHMARK(empty_loop);
BENCHMARK(two_clock_reads);
BENCHMARK(scope_on);
BENCHMARK(scope_off);
BENCHMARK(region_of_two);

}  // namespace
}  // namespace nmt::profiler
