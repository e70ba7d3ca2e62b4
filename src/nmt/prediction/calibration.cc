#include "nmt/prediction/calibration.h"

#include <array>
#include <cmath>
#include <deque>

#include "nmt/base/memory_limit.h"
#include "nmt/base/statistics.h"
#include "nmt/base/system.h"
#include "nmt/prediction/cost_fit.h"
#include "nmt/prediction/synthetic_run.h"
#include "nmt/profile/recorder.h"

namespace nmt {
namespace {

using profiler::Node;
constexpr auto kSgd = kernels::UpdateMethod::sgd;
constexpr auto kAdam = kernels::UpdateMethod::adam;

// The shapes run from one that fits the second cache to one that fits none, and their sizes vary apart from each other,
// so that the fit can tell the costs of FLOPs, activations, weights and steps apart.
constexpr std::array<SyntheticShape, 14> kShapes{{{1, 32, 32, 300, 8, 6},
                                                  {1, 64, 48, 600, 24, 10, kAdam},
                                                  {1, 96, 96, 2000, 64, 12},
                                                  {1, 48, 32, 3000, 16, 10, kSgd, true},
                                                  {1, 192, 64, 16000, 32, 16, kSgd, true},
                                                  {1, 384, 96, 5000, 64, 16, kSgd, true},
                                                  {1, 512, 64, 28000, 48, 20, kSgd, true},
                                                  {2, 160, 320, 6000, 24, 28, kAdam},
                                                  {1, 112, 448, 24000, 56, 20},
                                                  {2, 320, 320, 12000, 96, 12, kAdam},
                                                  {3, 576, 576, 2000, 16, 24},
                                                  {1, 448, 224, 30000, 48, 18},
                                                  {2, 640, 448, 4000, 64, 14},
                                                  {2, 1088, 544, 8000, 48, 12}}};
constexpr std::size_t kFewestShapes = 3;

// Lends the back end a profiler for its own lifetime.
class ProfiledBackend {
 public:
  explicit ProfiledBackend(kernels::Backend& backend) : backend_(backend) { backend.set_profiler(&profiler_); }
  ~ProfiledBackend() { backend_.set_profiler(nullptr); }
  ProfiledBackend(const ProfiledBackend&) = delete;
  ProfiledBackend& operator=(const ProfiledBackend&) = delete;

  [[nodiscard]] profiler::Profiler& profiler() { return profiler_; }

 private:
  kernels::Backend& backend_;
  profiler::Profiler profiler_;
};

bool has_room_for(const SyntheticShape& shape, const Hardware& hardware, double seconds) {
  constexpr double kBytesPerParameter = 30;  // This covers the gradients, moments, packed copies and activations.
  constexpr double kUpdatesInTheTime = 12;
  const double flops = 6 * shape.parameters() * shape.sentences * shape.length;
  const bool fits = !hardware.gpu.empty() || kBytesPerParameter * shape.parameters() < free_memory().bytes;
  return fits && flops / hardware.peak_flops * kUpdatesInTheTime < seconds;
}

// Returns the `train` node of one update, as a mean. A short update is repeated, and its first time is left out, since
// another shape has just used the caches.
Node time_updates(SyntheticRun& run, profiler::Profiler& profiler, double seconds) {
  const profiler::Stopwatch watch;
  profiler.reset();
  run.update();
  int updates = 1;
  if (watch.seconds() < seconds) {
    profiler.reset();
    for (updates = 0; watch.seconds() < seconds || updates == 0; ++updates) run.update();
  }
  Node mean{"train"};
  add_scaled(profiler.tree().children.at(0), 1.0 / updates, 0, mean);
  return mean;
}

// Returns how far a round's pace may be from the mean. `rounds` has a tree for each shape.
double drift_of(const std::vector<std::vector<Node>>& rounds, const std::vector<Node>& means) {
  std::vector<double> paces(rounds.size());
  for (std::size_t round = 0; round < rounds.size(); ++round) {
    for (std::size_t shape = 0; shape < means.size(); ++shape)
      paces[round] += rounds[round][shape].seconds / means[shape].seconds / static_cast<double>(means.size());
  }
  return 2 * standard_deviation(paces);
}

}  // namespace

DeviceDescription calibrate(kernels::Backend& backend, double seconds, Log& log) {
  const profiler::Stopwatch watch;
  constexpr double kBytesPerSecondOfTime = 16e6;  // A short calibration has only small shapes.
  DeviceDescription device{measure_hardware(backend, kBytesPerSecondOfTime * seconds)};
  ProfiledBackend profiled(backend);
  std::deque<SyntheticRun> runs;
  std::size_t shapes = 0;
  for (const SyntheticShape& shape : kShapes) {
    if (shape.sparse_gradient && !backend.traits().sparse_gradient) continue;
    ++shapes;
    if (runs.size() >= kFewestShapes && !has_room_for(shape, device.hardware, seconds)) continue;
    device.largest_model = std::max(device.largest_model, shape.parameters());
    SyntheticRun& run = runs.emplace_back(shape, backend, profiled.profiler());
    // The first update touches the memory, and on a GPU the second launches the graphs that the first has built.
    for (int i = backend.traits().loads_lazily ? 2 : 1; i > 0; --i) run.update();
  }
  if (runs.size() < shapes) {
    log.warning(
        "{} of the {} shapes are left out for want of time or memory, so large models will be predicted less well. "
        "Raise -seconds",
        shapes - runs.size(), shapes);
  }

  // Each round goes over all shapes, so that a change in the machine's speed falls on them alike.
  constexpr double kVisitsInTheTime = 200;
  const profiler::Stopwatch timing;
  const double queued_before = run_queue_seconds();
  std::vector<std::vector<Node>> rounds;
  while (rounds.size() < 2 || watch.seconds() + timing.seconds() / static_cast<double>(rounds.size()) < seconds) {
    std::vector<Node>& round = rounds.emplace_back();
    for (SyntheticRun& run : runs) round.push_back(time_updates(run, profiled.profiler(), seconds / kVisitsInTheTime));
  }
  if (const auto share = starvation(timing.seconds(), run_queue_seconds() - queued_before, device.hardware.threads)) {
    device.starved = *share;
    log.warning(
        "The calibration was starved of CPU for {:.0f}% of the time, so it describes a busy machine. Free the cores, "
        "or lower -threads",
        100 * *share);
  }

  std::vector<Node> means(runs.size(), Node{"train"});
  for (const std::vector<Node>& round : rounds) {
    for (std::size_t shape = 0; shape < runs.size(); ++shape)
      add_scaled(round[shape], 1 / static_cast<double>(rounds.size()), 0, means[shape]);
  }
  device.costs = fit_costs(means);
  device.error = std::hypot(2 * cross_validate(means, device.hardware), drift_of(rounds, means));
  log.info("Timed {} shapes in {} rounds", runs.size(), rounds.size());
  return device;
}

}  // namespace nmt
