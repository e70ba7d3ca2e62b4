#include "nmt/train/validator.h"

#include <cmath>

namespace nmt {

Validator::Validator(const TrainOptions& options, const Batches& batches, Learner& learner,
                     profiler::Profiler* profiler, Log& log)
    : options_(options),
      batches_(batches),
      learner_(learner),
      profiler_(profiler),
      log_(log),
      translator_({&learner.model()}, profiler) {}

Validation Validator::run() {
  const profiler::Scope scope(profiler_, "valid");
  std::optional<WeightAverage>& average = learner_.average();
  if (average) average->swap();
  const double mean_loss = loss();
  Validation result{std::exp(mean_loss), std::exp(mean_loss)};
  log_.info("Validation perplexity: {}", format_score(result.perplexity));
  if (!std::isfinite(result.perplexity)) throw diverged("the validation perplexity is not finite");

  if (options_.validation_metric == ValidationMetric::loss)
    log_.info("Validation loss: {:.4f}", result.score = mean_loss);
  if (options_.validation_metric == ValidationMetric::bleu) log_.info("Validation BLEU: {:.2f}", result.score = bleu());
  result.cost = options_.validation_metric == ValidationMetric::bleu ? -result.score : result.score;
  if (average) average->swap();
  return result;
}

double Validator::loss() {
  for (int i = 0; i < batches_.size(); ++i) learner_.network().score(batches_[i]);
  return learner_.model().backend().take_loss().negative_log_likelihood / static_cast<double>(batches_.tokens().target);
}

double Validator::bleu() {
  const Vocabularies& vocabularies = learner_.model().vocabularies();
  const SearchOptions greedy{.beam_size = 1, .max_sent_length = options_.corpus.target.seq_length};
  Bleu metric(options_.bleu_tokenize);
  for (int i = batches_.size() - 1; i >= 0; --i) {  // the longest first, so the translator seldom has to grow
    const std::vector<std::vector<Hypothesis>> best = translator_.translate(batches_[i], greedy);
    for (std::size_t k = 0; k < best.size(); ++k) {
      metric.add(vocabularies.target_segmenter.join(vocabularies.target.spell(best[k].at(0).words)),
                 batches_.corpus().reference(batches_.pairs(i)[k]));
    }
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
