#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace nmt {

// Keeps percentiles of any number of durations in fixed memory, to within half a percent.
class Latencies {
 public:
  void add(double seconds, std::int64_t count) {
    const double bucket = std::log(std::max(seconds, kShortest) / kShortest) / std::log(kRatio);
    counts_[std::min<std::size_t>(std::lround(bucket), counts_.size() - 1)] += count;
    total_ += count;
  }

  // Returns the least duration that the fraction `share` of all durations do not exceed.
  [[nodiscard]] double percentile(double share) const {
    std::size_t bucket = 0;
    for (std::int64_t seen = counts_[0]; static_cast<double>(seen) < share * static_cast<double>(total_);)
      seen += counts_[++bucket];
    return kShortest * std::pow(kRatio, bucket);
  }

 private:
  static constexpr double kShortest = 1e-6;
  static constexpr double kRatio = 1.01;

  std::array<std::int64_t, 2600> counts_{};  // The bins reach up to two days.
  std::int64_t total_ = 0;
};

}  // namespace nmt
