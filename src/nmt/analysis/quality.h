#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "nmt/profile/record.h"

namespace nmt {

enum class QualityMetric : std::uint8_t { perplexity, bleu, chrf };

inline constexpr std::array kQualityMetrics{QualityMetric::perplexity, QualityMetric::bleu, QualityMetric::chrf};

[[nodiscard]] std::string_view name_of(QualityMetric metric);
[[nodiscard]] std::optional<double> score_of(const QualityPoint& point, QualityMetric metric);

// A validation score for the runs to reach.
struct QualityGoal {
  QualityMetric metric = QualityMetric::perplexity;
  double score = 0;
};

// Reads a text such as "bleu=35".
[[nodiscard]] std::optional<QualityGoal> parse_goal(std::string_view text);

// For each metric that at least two of the runs have, or the only run, it returns the best score that all of those
// reached.
[[nodiscard]] std::vector<QualityGoal> common_goals(const std::vector<Record>& records);

// Returns the training time at the first validation that was at least as good as the goal.
[[nodiscard]] std::optional<double> seconds_to(const QualityGoal& goal, const Record& record);
[[nodiscard]] std::optional<double> best_score(const Record& record, QualityMetric metric);

}  // namespace nmt
