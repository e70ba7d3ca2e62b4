#include "nmt/train/validator.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "nmt/base/json.h"
#include "nmt/metrics/corpus_scorer.h"
#include "nmt/train/batch_shapes.h"

namespace nmt {

Validator::Validator(const TrainOptions& options, const Batches& batches, std::size_t sets, Learner& learner,
                     profiler::Profiler* profiler)
    : options_(options),
      batches_(batches),
      sets_(sets),
      learner_(learner),
      profiler_(profiler),
      translator_(std::vector{&learner.model()}, profiler) {
  if (!scores_translations(options.validation_metric)) return;
  Capacity capacity;
  for (int i = 0; i < batches.size(); ++i)
    capacity.include_search(learner.model().backend(), batches.lengths(i).first, 1);
  translator_.reserve(capacity, {.beam_size = 1});
}

bool Validator::takes_part(int batch) const {
  return learner_.model().split() != nullptr || batch % learner_.ranks().size() == learner_.ranks().rank();
}

int Validator::warm_up() {
  kernels::Backend& backend = learner_.model().backend();
  BatchShapes shapes(backend, batches_);
  int count = 0;
  for (int i = 0; i < batches_.size(); ++i) {
    if (!takes_part(i) || !shapes.add(i)) continue;
    learner_.network().score(batches_[i]);
    if (scores_translations(options_.validation_metric)) {
      (void)translator_.translate(batches_[i], {.beam_size = 1, .max_sent_length = 1});
    }
    ++count;
  }
  backend.take_loss();
  return count;
}

Validation Validator::run(int epoch, std::int64_t step, Log& log) {
  const profiler::Scope scope(profiler_, "valid");
  std::optional<WeightEma>& ema = learner_.ema();
  if (ema) ema->swap();
  Validation result{.epoch = epoch, .step = step, .metric = options_.validation_metric};
  result.sets = std::vector(sets_, result);
  measure_loss(result);
  if (scores_translations(result.metric) && std::isfinite(result.perplexity())) score_translations(result, log);
  if (ema) ema->swap();
  return result;
}

void Validator::measure_loss(Validation& result) {
  Ranks& ranks = learner_.ranks();
  const std::vector<int>& starts = batches_.file_starts();
  for (std::size_t set = 0; set + 1 < starts.size(); ++set) {
    TokenCounts tokens;
    for (int i = starts[set]; i < starts[set + 1]; ++i) tokens += batches_.batch_tokens(i);
    for (int round = starts[set]; round < starts[set + 1]; round += ranks.size()) {
      // A rank keeps to the batches whose number leaves its own as the remainder, which its warm-up has seen.
      const int own = round + (ranks.rank() + ranks.size() - round % ranks.size()) % ranks.size();
      learner_.network().score(own < starts[set + 1] ? batches_[own] : Batch());
    }
    const double sum = ranks.sum(learner_.model().backend().take_loss().negative_log_likelihood, profiler_);
    if (!result.sets.empty()) result.sets[set].loss = sum / static_cast<double>(tokens.target);
    result.loss += sum;
  }
  result.loss /= static_cast<double>(batches_.corpus().tokens().target);
}

void Validator::score_translations(Validation& result, Log& log) {
  Ranks& ranks = learner_.ranks();
  SearchOptions greedy{.beam_size = 1, .max_sent_length = options_.corpus.target.seq_length, .needs_scores = false};
  // A young model never ends some sentences. The bound saves that time, as it does in translation.
  if (options_.choice.rules >= ReadingRules::v2) {
    const TokenCounts tokens = batches_.corpus().tokens();
    greedy.max_length_ratio =
        2 * std::max(static_cast<double>(tokens.target) / static_cast<double>(tokens.source), 1.0);
    greedy.length_allowance = 10;
    greedy.max_sent_length = std::max(greedy.max_sent_length, SearchOptions().max_sent_length);
  }
  nlohmann::json mine = nlohmann::json::array();  // [[pair, translation], ...]
  for (int i = 0; i < batches_.size(); ++i) {
    if (!takes_part(i)) continue;
    const std::vector<TextTranslation> translations = translator_.translate(batches_[i], greedy);
    for (std::size_t k = 0; k < translations.size() && i % ranks.size() == ranks.rank(); ++k)
      mine.push_back({batches_.pairs(i)[k], translations[k].best().text});
  }

  CorpusScorer scorer(options_.bleu_tokenize);
  std::vector<CorpusScorer> set_scorers(result.sets.size(), scorer);
  const std::vector<int>& set_ends = batches_.corpus().file_ends();
  for (const std::string& part : ranks.all_gather(dump_json(mine), profiler_)) {
    for (const nlohmann::json& entry : nlohmann::json::parse(part)) {
      const auto pair = entry[0].get<int>();
      const auto& text = entry[1].get_ref<const std::string&>();
      const References reference{&batches_.corpus().references().at(pair), 1};
      scorer.add(text, reference);
      if (!set_scorers.empty())
        set_scorers[std::ranges::upper_bound(set_ends, pair) - set_ends.begin()].add(text, reference);
    }
  }
  const bool uses_bleu = options_.validation_metric == ValidationMetric::bleu;
  if (!std::exchange(has_warned_, true)) scorer.warn_of_pitfalls(uses_bleu, log);
  const auto score_of = [&](const CorpusScorer& one) {
    return uses_bleu ? one.bleu() : options_.validation_metric == ValidationMetric::chrf ? one.chrf() : one.accuracy();
  };
  result.translation_score = score_of(scorer);
  for (std::size_t set = 0; set < set_scorers.size(); ++set)
    result.sets[set].translation_score = score_of(set_scorers[set]);
}

}  // namespace nmt
