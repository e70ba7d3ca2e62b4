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
  backend_.prepare_generator(weight_.value, timeline.extent().rows, context.purpose);
}

kernels::GeneratorLoss Generator::loss_of(const Batch& batch, Matrix outputs) {
  const auto next_word = [&](int s, int step) {
    return step < std::ssize(batch[s].target) ? batch[s].target[step] : kEnd;
  };
  context_.count({operations(timeline_.layout().tokens())}, {"generator", "fwd"});
  return {.inputs = outputs,
          .weight = weight_.value,
          .bias = bias_.value,
          .targets = targets_.upload(timeline_.by_row(kNoIndex, next_word)),
          .log_probs = timeline_.all(log_probs_)};
}

void Generator::score(const Batch& batch, Matrix outputs) { backend_.generator_loss(loss_of(batch, outputs)); }

void Generator::train(const Batch& batch, Matrix outputs, double label_smoothing, Matrix output_gradient, Write write) {
  kernels::GeneratorLoss loss = loss_of(batch, outputs);
  loss.label_smoothing = label_smoothing;
  loss.input_gradient = output_gradient;
  loss.weight_gradient = weight_.gradient;
  loss.bias_gradient = bias_.gradient;
  loss.write = write;
  context_.count({2 * operations(timeline_.layout().tokens())}, {"generator", "bwd"});
  backend_.generator_loss(loss);
}

std::vector<float> Generator::token_log_probs() const {
  const std::vector<float> by_row = kernels::to_host(backend_, timeline_.all(log_probs_));
  std::vector<float> in_order;
  for (const int row : timeline_.rows_by_sentence()) in_order.push_back(by_row[row]);
  return in_order;
}

}  // namespace nmt
