#include "nmt/profile/batch_times.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "nmt/base/statistics.h"

namespace nmt {

void BatchTimes::Sample::add(const Sample& other) {
  *this = {batches + other.batches, source_tokens + other.source_tokens, target_tokens + other.target_tokens,
           steps + other.steps, seconds + other.seconds};
}

void BatchTimes::add(const BatchShape& shape, double seconds) {
  constexpr std::size_t kMaxSamples = 65536;
  if (samples_.size() == kMaxSamples && samples_.back().batches == batches_per_sample_) {
    for (std::size_t i = 0; i < kMaxSamples / 2; ++i) {
      samples_[i] = samples_[2 * i];
      samples_[i].add(samples_[2 * i + 1]);
    }
    samples_.resize(kMaxSamples / 2);
    batches_per_sample_ *= 2;
  }
  if (samples_.empty() || samples_.back().batches == batches_per_sample_) samples_.emplace_back();
  samples_.back().add({1, static_cast<double>(shape.tokens.source), static_cast<double>(shape.tokens.target),
                       static_cast<double>(shape.source_steps + shape.target_steps), seconds});
}

// Each batch's error counts as a fraction of its time, since a pace is one.
std::vector<double> BatchTimes::expected_seconds(std::size_t sizes) const {
  constexpr double kShortestSeconds = 1e-9;
  const auto sizes_of = [&](const Sample& one, double scale) {
    std::vector row{one.source_tokens + one.target_tokens, one.steps, one.batches, one.target_tokens};
    row.resize(sizes);
    for (double& size : row) size *= scale;
    return row;
  };
  std::vector<std::vector<double>> rates;
  for (const Sample& one : samples_) rates.push_back(sizes_of(one, 1 / std::max(one.seconds, kShortestSeconds)));
  const std::vector<double> costs = fit_nonnegative(rates, std::vector<double>(rates.size(), 1));
  std::vector<double> seconds;
  for (const Sample& one : samples_)
    seconds.push_back(std::inner_product(costs.begin(), costs.end(), sizes_of(one, 1).begin(), 0.0));

  // Such a fit comes out a little low, which is no noise.
  const double fitted = std::reduce(seconds.begin(), seconds.end());
  const double taken =
      std::transform_reduce(samples_.begin(), samples_.end(), 0.0, std::plus{}, std::mem_fn(&Sample::seconds));
  for (double& one : seconds) one *= taken / fitted;
  return seconds;
}

// The noise does not shrink with the number of batches, as a standard error would. A machine's speed drifts, so the
// stretches of a run are far from independent, and ten of them count only as two.
void BatchTimes::describe(EpochProfile& epoch) const {
  constexpr std::size_t kStretches = 10;
  constexpr double kIndependentStretches = 2;
  const std::size_t count = samples_.size();
  if (count < 3) return;
  // With few batches, a fit to every size would explain their noise away.
  const std::size_t sizes = std::min<std::size_t>((count + 2) / 3, 4);
  const std::vector<double> expected = expected_seconds(sizes);
  const double total = std::reduce(expected.begin(), expected.end());
  if (!std::isnormal(total)) return;
  // A part weighs as much as its time.
  const auto deviation_over = [&](std::size_t parts) {
    double variance = 0;
    for (std::size_t part = 0; part < parts; ++part) {
      double taken = 0;
      double usual = 0;
      for (std::size_t i = count * part / parts; i < count * (part + 1) / parts; ++i) {
        taken += samples_[i].seconds;
        usual += expected[i];
      }
      if (usual > 0) variance += (taken - usual) * (taken - usual) / usual / total;
    }
    return std::sqrt(variance * static_cast<double>(count) / static_cast<double>(count - sizes));
  };
  const std::size_t stretches = std::min(kStretches, count);
  epoch.batch_spread = deviation_over(count);
  epoch.noise = student_t95(static_cast<int>(std::min(stretches - 1, count - sizes))) * deviation_over(stretches) /
                std::sqrt(kIndependentStretches);
}

}  // namespace nmt
