#include "nmt/model/generator.h"

namespace nmt {

Generator::Generator(const Context& context, const Timeline& timeline, const Weights& weights)
    : context_(context),
      backend_(context.backend),
      timeline_(timeline),
      weight_(*weights.generator),
      bias_(*weights.generator_bias),
      targets_(context.workspace.indices(timeline.extent().rows)),
      log_probs_(context.workspace.matrix(timeline.extent().rows, 1)) {
  const int rows = timeline.extent().rows;
  if (context.training() && weight_.sparse()) sampled_.emplace(context, weights, rows);
  backend_.prepare_generator(weight_.value, rows, sampled_ ? kernels::Purpose::inference : context.purpose);
}

std::vector<WordId> Generator::next_words(const Batch& batch) const {
  return timeline_.by_row(
      kNoIndex, [&](int s, int step) { return step < std::ssize(batch[s].target) ? batch[s].target[step] : kEnd; });
}

kernels::GeneratorLoss Generator::loss_of(const std::vector<WordId>& targets, Matrix outputs) {
  return {.inputs = outputs,
          .weight = weight_.value,
          .bias = bias_.value,
          .targets = targets_.upload(targets),
          .log_probs = timeline_.all(log_probs_)};
}

void Generator::run(const kernels::GeneratorLoss& loss) {
  const double operations = 2.0 * timeline_.layout().tokens() * static_cast<double>(loss.weight.size());
  context_.count({operations}, {"generator", "fwd"});
  if (loss.input_gradient.present()) context_.count({2 * operations}, {"generator", "bwd"});
  backend_.generator_loss(loss);
}

void Generator::score(const Batch& batch, Matrix outputs) { run(loss_of(next_words(batch), outputs)); }

void Generator::train(const Batch& batch, Matrix outputs, double label_smoothing, Matrix output_gradient, Write write) {
  std::vector<WordId> targets = next_words(batch);
  for (WordId& word : targets) {
    if (!sampled_ || word == kNoIndex) continue;
    word = weight_.used.gradient_rows[word];
    if (word == kNoIndex) throw std::invalid_argument("a batch has a target that the softmax's sample lacks");
  }
  kernels::GeneratorLoss loss = loss_of(targets, outputs);
  loss.label_smoothing = label_smoothing;
  loss.input_gradient = output_gradient;
  loss.weight_gradient = weight_.gradient;
  loss.bias_gradient = bias_.gradient;
  loss.write = write;
  if (sampled_) sampled_->narrow(loss);
  run(loss);
}

std::vector<float> Generator::token_log_probs() const {
  const std::vector<float> by_row = kernels::to_host(backend_, timeline_.all(log_probs_));
  std::vector<float> in_order;
  for (const int row : timeline_.rows_by_sentence()) in_order.push_back(by_row[row]);
  return in_order;
}

}  // namespace nmt
