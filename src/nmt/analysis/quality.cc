#include "nmt/analysis/quality.h"

#include <algorithm>

#include "nmt/base/numbers.h"

namespace nmt {
namespace {

bool reaches(double score, const QualityGoal& goal) {
  return goal.metric == QualityMetric::perplexity ? score <= goal.score : score >= goal.score;
}

}  // namespace

std::string_view name_of(QualityMetric metric) {
  return std::array{"perplexity", "bleu", "chrf"}.at(static_cast<std::size_t>(metric));
}

std::optional<double> score_of(const QualityPoint& point, QualityMetric metric) {
  if (metric != QualityMetric::perplexity) return metric == QualityMetric::bleu ? point.bleu : point.chrf;
  return point.perplexity > 0 ? std::optional(point.perplexity) : std::nullopt;
}

std::optional<QualityGoal> parse_goal(std::string_view text) {
  for (const QualityMetric metric : kQualityMetrics) {
    const std::string label = std::string(name_of(metric)) + '=';
    if (!text.starts_with(label)) continue;
    const std::optional<double> score = number_in<double>(text.substr(label.size()));
    if (score && std::isfinite(*score) && *score >= 0) return QualityGoal{metric, *score};
  }
  return std::nullopt;
}

std::optional<double> best_score(const Record& record, QualityMetric metric) {
  std::optional<double> best;
  for (const QualityPoint& point : record.validations) {
    const std::optional<double> score = score_of(point, metric);
    if (score && (!best || reaches(*score, {metric, *best}))) best = score;
  }
  return best;
}

std::vector<QualityGoal> common_goals(const std::vector<Record>& records) {
  std::vector<QualityGoal> goals;
  for (const QualityMetric metric : kQualityMetrics) {
    std::vector<double> bests;
    for (const Record& record : records) {
      if (const std::optional<double> best = best_score(record, metric)) bests.push_back(*best);
    }
    if (bests.size() < std::min<std::size_t>(2, records.size())) continue;
    goals.push_back({metric, metric == QualityMetric::perplexity ? std::ranges::max(bests) : std::ranges::min(bests)});
  }
  return goals;
}

std::optional<double> seconds_to(const QualityGoal& goal, const Record& record) {
  const auto first = std::ranges::find_if(record.validations, [&](const QualityPoint& point) {
    const std::optional<double> score = score_of(point, goal.metric);
    return score && reaches(*score, goal);
  });
  return first != record.validations.end() ? std::optional(first->train_seconds) : std::nullopt;
}

}  // namespace nmt
