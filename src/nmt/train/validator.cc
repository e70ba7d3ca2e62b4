#include "nmt/train/validator.h"

#include <cmath>

#include "nmt/storage/json.h"
#include "nmt/train/batch_shapes.h"

namespace nmt {

Validator::Validator(const TrainOptions& options, const Batches& batches, Learner& learner,
                     profiler::Profiler* profiler, Log& log)
    : options_(options),
      batches_(batches),
      learner_(learner),
      profiler_(profiler),
      log_(log),
      ensemble_({&learner.model()}, profiler) {
  if (options.validation_metric != ValidationMetric::bleu) return;
  Capacity capacity;
  for (int i = 0; i < batches.size(); ++i)
    capacity.include_search(learner.model().backend(), batches.lengths(i).first, 1);
  ensemble_.reserve(capacity, 1);
}

int Validator::warm_up() {
  kernels::Backend& backend = learner_.model().backend();
  const Ranks& ranks = learner_.ranks();
  BatchShapes shapes(backend, batches_);
  int count = 0;
  for (int i = ranks.rank(); i < batches_.size(); i += ranks.size()) {
    if (!shapes.add(i)) continue;
    learner_.network().score(batches_[i]);
    if (options_.validation_metric == ValidationMetric::bleu) {
      (void)ensemble_.translate(batches_[i], {.beam_size = 1, .max_sent_length = 1});
    }
    ++count;
  }
  backend.take_loss();
  return count;
}

Validation Validator::run(int epoch, std::int64_t step) {
  const profiler::Scope scope(profiler_, "valid");
  std::optional<WeightEma>& average = learner_.ema();
  if (average) average->swap();
  const double mean_loss = loss();
  Validation result{std::exp(mean_loss), std::exp(mean_loss)};
  const auto tell = [&](const Figures& figures, const std::string& text) {
    Figures all{{"epoch", epoch}, {"step", step}};
    for (Figures* list : {&all, &result.figures}) list->insert(list->end(), figures.begin(), figures.end());
    log_.event("validation", all, text);
  };
  tell({{"loss", mean_loss}, {"perplexity", result.perplexity}},
       "Validation perplexity: " + format_score(result.perplexity));
  if (!std::isfinite(result.perplexity)) throw diverged("the validation perplexity is not finite");

  if (options_.validation_metric == ValidationMetric::loss)
    log_.info("Validation loss: {:.4f}", result.score = mean_loss);
  if (options_.validation_metric == ValidationMetric::bleu) {
    result.score = bleu();
    tell({{"bleu", result.score}}, fmt::format("Validation BLEU: {:.2f}", result.score));
  }
  result.cost = options_.validation_metric == ValidationMetric::bleu ? -result.score : result.score;
  if (average) average->swap();
  return result;
}

double Validator::loss() {
  Ranks& ranks = learner_.ranks();
  for (int i = ranks.rank(); i < batches_.size(); i += ranks.size()) learner_.network().score(batches_[i]);
  return ranks.sum(learner_.model().backend().take_loss().negative_log_likelihood, profiler_) /
         static_cast<double>(batches_.tokens().target);
}

double Validator::bleu() {
  Ranks& ranks = learner_.ranks();
  const Vocabularies& vocabularies = learner_.model().vocabularies();
  const SearchOptions greedy{.beam_size = 1, .max_sent_length = options_.corpus.target.seq_length};
  nlohmann::json mine = nlohmann::json::array();  // of [pair, translation]
  for (int i = ranks.rank(); i < batches_.size(); i += ranks.size()) {
    const std::vector<std::vector<Hypothesis>> best = ensemble_.translate(batches_[i], greedy);
    for (std::size_t k = 0; k < best.size(); ++k) {
      mine.push_back({batches_.pairs(i)[k],
                      vocabularies.target_segmenter.join(vocabularies.target.to_tokens(best[k].at(0).words))});
    }
  }
  Bleu metric(options_.bleu_tokenize);
  for (const std::string& part : ranks.all_gather(dump_json(mine), profiler_)) {
    for (const nlohmann::json& entry : nlohmann::json::parse(part))
      metric.add(entry[1].get<std::string>(), batches_.corpus().reference(entry[0]));
  }
  return metric.score();
}

std::string format_score(double score) {
  return score < 1e15 ? fmt::format("{:.2f}", score) : fmt::format("{:.2e}", score);
}

Error diverged(std::string_view sign) {
  return Error("training diverged, and was not saved: {}. Lower -learning_rate or -max_grad_norm", sign);
}

}  // namespace nmt
