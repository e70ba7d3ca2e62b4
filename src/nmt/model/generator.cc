#include "nmt/model/generator.h"

namespace nmt {

Generator::Generator(const Context& context, const Timeline& timeline, const Weights& weights, int choices)
    : context_(context),
      backend_(context.backend),
      timeline_(timeline),
      weight_(*weights.generator),
      bias_(*weights.generator_bias),
      targets_(context.workspace.indices(timeline.extent().rows)),
      log_probs_(context.workspace.matrix(timeline.extent().rows, 1)) {
  backend_.prepare_generator(weight_.value, timeline.extent().rows, context.purpose);
  if (choices == 0) return;

  constexpr int kMaxLogitRows = 256;  // bounds the memory of a wide search over a large vocabulary
  const int rows = timeline.extent().width;
  const int per_row = std::min(kSpecialCount + choices, weight_.rows);
  logits_ = context.workspace.matrix(std::min(rows, kMaxLogitRows), weight_.rows);
  best_log_probs_ = context.workspace.matrix(rows, per_row);
  best_words_ = context.workspace.indices(rows * per_row);
  backend_.prepare_products(weight_.value, logits_.rows, kernels::Purpose::inference);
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

std::vector<double> Generator::sentence_log_probs() const {
  const SequenceLayout& layout = timeline_.layout();
  const std::vector<float> by_row = kernels::to_host(backend_, timeline_.all(log_probs_));
  std::vector<double> totals(layout.sentences());
  for (int sentence = 0; sentence < layout.sentences(); ++sentence) {
    for (int step = 0; step < layout.length(sentence); ++step) totals[sentence] += by_row[layout.row(sentence, step)];
  }
  return totals;
}

WordChoices Generator::best_words(Matrix outputs) const {
  const int per_row = best_log_probs_.cols;
  for (int first = 0; first < outputs.rows; first += logits_.rows) {
    const int rows = std::min(logits_.rows, outputs.rows - first);
    {
      const auto scope = context_.scope("generator", operations(rows));
      backend_.multiply(outputs.row_range(first, rows), weight_.value, kernels::Orientation::transposed,
                        logits_.top(rows), Write::overwrite);
    }
    const auto scope = context_.scope("softmax");
    backend_.best_words({.logits = logits_.top(rows),
                         .bias = bias_.value,
                         .reserved = kSpecialCount,
                         .log_probs = best_log_probs_.row_range(first, rows),
                         .words = best_words_.room().range(first * per_row, rows * per_row)});
  }
  const std::vector<float> log_probs = kernels::to_host(backend_, best_log_probs_.top(outputs.rows));
  const std::vector<WordId> words = kernels::to_host(backend_, best_words_.room().range(0, outputs.rows * per_row));
  WordChoices choices{.per_row = static_cast<std::size_t>(per_row)};
  for (std::size_t i = 0; i < words.size(); ++i) choices.all.push_back({words[i], log_probs[i]});
  return choices;
}

}  // namespace nmt
