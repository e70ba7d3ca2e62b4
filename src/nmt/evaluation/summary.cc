#include "nmt/evaluation/summary.h"

#include <fmt/ranges.h>

#include "nmt/base/numbers.h"
#include "nmt/base/strings.h"

namespace nmt {
namespace {

std::string verdict_of(const SystemScores& system, const SystemScores& baseline) {
  std::array<std::vector<std::string_view>, 2> metrics;  // [worse, better]
  for (std::size_t i = 0; i < kMetricNames.size(); ++i) {
    const Score& score = system.scores.at(i);
    const bool is_better = (score.value < baseline.scores.at(i).value) == kMetricNames.at(i).lower_is_better;
    if (score.p_value.value_or(1) < kSignificanceLevel)
      metrics.at(is_better ? 1 : 0).push_back(kMetricNames.at(i).title);
  }
  const auto& [worse, better] = metrics;
  if (worse.empty() && better.empty())
    return fmt::format("{} differs from {} by no more than chance would explain.", system.name, baseline.name);
  const auto listed = [](const std::vector<std::string_view>& names) {
    return names.size() == 1 ? std::string(names[0])
                             : fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
  };
  return fmt::format("{} is {} than {} in {}{}.", system.name, better.empty() ? "worse" : "better", baseline.name,
                     listed(better.empty() ? worse : better),
                     better.empty() || worse.empty() ? "" : ", but worse in " + listed(worse));
}

}  // namespace

Grid score_grid(const Evaluation& evaluation) {
  Grid grid{{"system"}};
  for (const MetricName& metric : kMetricNames) grid[0].emplace_back(metric.title);
  grid[0].emplace_back("length");
  for (const SystemScores& system : evaluation.systems) {
    std::vector<std::string> row{escape_controls(system.name, /*kept=*/"")};
    std::vector<std::string> test{"  against the first"};
    for (std::size_t i = 0; i < kMetricNames.size(); ++i) {
      const Score& score = system.scores.at(i);
      row.push_back(fmt::format("{:.2f} ({:.1f} to {:.1f})", score.value, score.interval.low, score.interval.high));
      if (score.p_value)
        test.push_back(
            fmt::format("{:+.2f}, p = {:.4f}", score.value - evaluation.systems[0].scores.at(i).value, *score.p_value));
    }
    row.push_back(fmt::format("{:.2f}", system.length_ratio));
    test.emplace_back();
    grid.push_back(std::move(row));
    if (test.size() == grid[0].size()) grid.push_back(std::move(test));
  }
  return grid;
}

std::vector<std::string> verdicts(const Evaluation& evaluation) {
  std::vector<std::string> texts;
  for (const SystemScores& system : std::span(evaluation.systems).subspan(1))
    texts.push_back(escape_controls(verdict_of(system, evaluation.systems[0]), /*kept=*/""));
  return texts;
}

std::string method_note(const Evaluation& evaluation) {
  const auto counted = [](std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
  };
  const std::string_view errors = evaluation.is_word_list          ? "wrong entries, since this is a word list"
                                  : evaluation.counts_characters() ? "characters to replace, add or drop"
                                                                   : "words to replace, add or drop";
  return fmt::format("{} with {}. BLEU (tok:{}) and chrF are sacreBLEU's. WER is the percentage of {}. ",
                     counted(evaluation.lines, "line"), counted(evaluation.references, "reference"),
                     kBleuTokenizerNames.at(static_cast<std::size_t>(evaluation.tokenizer)), errors) +
         "The ranges hold 95% of bootstrap resamples" +
         (evaluation.systems.size() > 1 ? ", and p is that of paired approximate randomisation" : "") +
         ". Length counts characters for each of the references'.";
}

std::string summary_text(const Evaluation& evaluation) {
  std::string text = grid_text(score_grid(evaluation)) + '\n';
  for (const std::string& verdict : verdicts(evaluation)) text += verdict + '\n';
  return text + wrap(method_note(evaluation), kPageWidth);
}

}  // namespace nmt
