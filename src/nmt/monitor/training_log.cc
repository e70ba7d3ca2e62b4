#include "nmt/monitor/training_log.h"

#include <array>
#include "nmt/base/numbers.h"
#include "nmt/profile/profile_line.h"

namespace nmt {

namespace {

std::string_view title_of(ValidationMetric metric) {
  return metric == ValidationMetric::bleu ? "BLEU" : metric == ValidationMetric::chrf ? "chrF" : "accuracy";
}

std::string one_line(std::string_view title, const Validation& validation) {
  std::string line = fmt::format("{}{}: perplexity {}", title, validation.step == 0 ? " before training" : "",
                                 format_score(validation.perplexity()));
  if (validation.translation_score) line += fmt::format(", {} {:.2f}", title_of(validation.metric), validation.score());
  return line;
}

}  // namespace

void TrainingLog::on_report(const IterationReport& report) {
  constexpr std::array kOptimizerNames{"SGD", "ADAM", "ADAGRAD", "ADADELTA"};
  std::string line = fmt::format(
      "Epoch {} ; Iteration {}/{} ; Optim {} LR {:.6f} ; Source tokens/s {:.0f} ; Perplexity {}", report.epoch,
      report.iteration, report.iterations, kOptimizerNames.at(static_cast<std::size_t>(report.method)),
      report.learning_rate, report.source_tokens_per_second, format_score(report.perplexity));
  if (report.sampled_softmax > 0) line += fmt::format(" ; Sampled softmax {}", report.sampled_softmax);
  if (report.sparse_gradient) line += " ; Sparse gradient";
  log_.event("iteration", report.figures(), line);
}

void TrainingLog::on_validation(const Validation& validation) {
  const auto log_event = [&](Figures figures, const std::string& line) {
    log_.event("validation", validation.dated(std::move(figures)), line);
  };
  if (validation.step == 0) return log_event(validation.figures(), one_line("Validation", validation));
  log_event({{"loss", validation.loss}, {"perplexity", validation.perplexity()}},
            "Validation perplexity: " + format_score(validation.perplexity()));
  if (validation.metric == ValidationMetric::loss) log_.info("Validation loss: {:.4f}", validation.loss);
  if (!validation.translation_score) return;
  log_event({validation.figures().back()},
            fmt::format("Validation {}: {:.2f}", title_of(validation.metric), validation.score()));
}

void TrainingLog::on_set_validation(const std::string& name, const Validation& validation) {
  log_.event("validation_" + name, validation.dated(validation.figures()),
             one_line("Validation on " + name, validation));
}

void TrainingLog::on_profile(const EpochProfile& epoch) { log_.info("profile: {}", profile_line(epoch.tree)); }

void TrainingLog::on_end(const TrainingResult& result) {
  if (result.ending == TrainingResult::Ending::limit) return log_.info("Training ends: {}", result.reason);
  const bool was_asked = result.ending == TrainingResult::Ending::stop_request;
  log_.info("Training ends: {}, and update {} is saved", was_asked ? describe_stop_(result.stop_code) : result.reason,
            result.step);
}

}  // namespace nmt
