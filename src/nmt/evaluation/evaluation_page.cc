#include "nmt/evaluation/evaluation_page.h"

#include <cmath>

#include "nmt/analysis/page_data.h"
#include "nmt/base/json.h"
#include "nmt/evaluation/breakdown.h"
#include "nmt/evaluation/page.h"
#include "nmt/evaluation/summary.h"

namespace nmt {
namespace {

using nlohmann::json;

json buckets_json(const std::vector<Bucket>& buckets) {
  json list = json::array();
  for (const Bucket& bucket : buckets)
    list.push_back({{"label", bucket.label}, {"count", bucket.count}, {"scores", bucket.scores}});
  return list;
}

json line_json(std::size_t line, const TestSet& set, const Evaluation& evaluation) {
  json entry{{"number", line + 1}, {"references", set.references_of(line)}};
  if (!set.sources.empty()) entry["source"] = set.sources[line];
  for (std::size_t i = 0; i < set.systems.size(); ++i) {
    entry["translations"].push_back(set.systems[i].lines[line]);
    entry["chrf"].push_back(evaluation.systems[i].chrf[line].score());
  }
  return entry;
}

// Whole percentages keep the page small, and a long line's attention could not be read.
void add_attention(const TextTranslation& translation, json& line) {
  constexpr std::size_t kMostTokens = 120;
  const TextHypothesis& best = translation.best();
  line["confidence"] = best.confidence;
  if (best.attention.empty() || std::max(best.tokens.size(), translation.source.tokens.size()) > kMostTokens) return;
  json& attention = line["attention"] = {{"source", translation.source.tokens}, {"target", best.tokens}};
  for (const std::vector<float>& weights : best.attention) {
    json& row = attention["weights"].emplace_back();
    for (const float weight : weights) row.push_back(std::lround(100 * weight));
  }
}

}  // namespace

std::string evaluation_page(const TestSet& set, const Evaluation& evaluation, const PageExtras& extras) {
  constexpr std::size_t kWorstLines = 20;
  const NamedLines& counted = extras.counted ? *extras.counted : set.references[0];
  json data{{"scores", score_grid(evaluation)},
            {"verdicts", verdicts(evaluation)},
            {"method", method_note(evaluation)},
            {"wordList", evaluation.is_word_list},
            {"byLength", buckets_json(quality_by_length(set, evaluation))},
            {"byFrequency", buckets_json(quality_by_frequency(set, evaluation, counted.lines))},
            {"counted", counted.name}};
  for (const SystemScores& system : evaluation.systems) {
    json& entry = data["systems"].emplace_back(json{{"name", system.name}, {"worst", json::array()}});
    Texts sources;
    for (const std::size_t line : worst_lines(system, kWorstLines)) {
      entry["worst"].push_back(line_json(line, set, evaluation));
      if (extras.explain && &system == &evaluation.systems.back()) sources.push_back(set.sources[line]);
    }
    if (sources.empty()) continue;
    for (std::size_t i = 0; const TextTranslation& translation : extras.explain(sources))
      add_attention(translation, entry["worst"][i++]);
  }
  return with_page_data(kEvaluationPage, data);
}

}  // namespace nmt
