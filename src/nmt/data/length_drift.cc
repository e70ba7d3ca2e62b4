#include "nmt/data/length_drift.h"

#include <algorithm>
#include <cmath>

namespace nmt {

void LengthDrift::add(std::size_t source_bytes, std::size_t target_bytes, std::int64_t line) {
  constexpr float kLeastBytes = 5;  // This keeps empty and tiny lines from weighing more than the others.
  for (const int side : {0, 1}) {
    const float length = std::log(kLeastBytes + static_cast<float>(side == 0 ? source_bytes : target_bytes));
    std::shift_right(changes_[side].begin(), changes_[side].end(), 1);
    changes_[side][0] = pairs_ == 0 ? 0 : length - last_[side];
    last_[side] = length;
  }
  ++pairs_;
  add_to_block(std::min(source_bytes, target_bytes), line);
  weigh(line);
}

void LengthDrift::add_to_block(std::size_t bytes, std::int64_t line) {
  constexpr int kBlockPairs = 200;
  if (block_.pairs++ == 0) block_.first_line = line;
  block_.bytes += static_cast<double>(bytes);
  for (const int side : {0, 1}) {
    block_.sums[side] += last_[side];
    block_.squares[side] += double{last_[side]} * last_[side];
  }
  block_.products += double{last_[0]} * last_[1];
  if (block_.pairs < kBlockPairs) return;
  if (block_.is_unrelated()) {
    unrelated_pairs_ += block_.pairs;
    first_unrelated_line_ = first_unrelated_line_.value_or(block_.first_line);
  }
  block_ = {};
}

// Where lengths say nothing, as in a word list, all offsets fit alike, and the margin keeps each sum near zero.
void LengthDrift::weigh(std::int64_t line) {
  constexpr float kWorstMisfit = 0.5F;
  constexpr float kMargin = 0.05F;
  constexpr float kEnough = 8;
  const auto misfit = [&](float a, float b) { return std::min(std::abs(a - b), kWorstMisfit); };
  const float aligned = misfit(changes_[0][0], changes_[1][0]);
  bool is_shifted = false;
  for (const int ahead : {0, 1}) {
    for (int offset = 1; offset <= kMaxOffset && offset < pairs_; ++offset) {
      Evidence& evidence = evidence_[ahead][offset - 1];
      if (evidence.sum == 0) evidence.first_line = line;
      const float gain = aligned - misfit(changes_[ahead][offset], changes_[1 - ahead][0]) - kMargin;
      evidence.sum = std::clamp(evidence.sum + gain, 0.0F, 2 * kEnough);
      if (evidence.sum < kEnough) continue;
      is_shifted = true;
      if (!first_) first_ = {evidence.first_line, ahead == 0 ? offset : -offset};
    }
  }
  if (is_shifted) ++shifted_pairs_;
}

// Many real corpora have a few short passages that are out of step, which cost a model little.
std::optional<LengthDrift::Shift> LengthDrift::shift() const {
  constexpr int kHarmlessPercent = 2;
  return 100 * shifted_pairs_ > kHarmlessPercent * pairs_ ? first_ : std::nullopt;
}

std::optional<std::int64_t> LengthDrift::unrelated_from() const {
  constexpr int kHarmlessPercent = 10;
  const std::int64_t unrelated = unrelated_pairs_ + (block_.is_unrelated() ? block_.pairs : 0);
  if (100 * unrelated <= kHarmlessPercent * pairs_) return std::nullopt;
  return first_unrelated_line_.value_or(block_.first_line);
}

bool LengthDrift::Block::is_unrelated() const {
  constexpr int kEnoughPairs = 100;
  constexpr double kSentenceBytes = 30;
  constexpr double kLeastCorrelation = 0.15;
  constexpr double kLeastVariance = 0.01;  // Lines of nearly one length cannot tell.
  if (pairs < kEnoughPairs || bytes < kSentenceBytes * pairs) return false;
  const auto variance = [&](int side) { return (squares.at(side) - sums.at(side) * sums.at(side) / pairs) / pairs; };
  const double covariance = (products - sums[0] * sums[1] / pairs) / pairs;
  return std::min(variance(0), variance(1)) > kLeastVariance &&
         covariance < kLeastCorrelation * std::sqrt(variance(0) * variance(1));
}

}  // namespace nmt
