#include "nmt/model/sampled_softmax.h"

#include <cmath>

namespace nmt {

SampledSoftmax::SampledSoftmax(const ExecutionContext& context, Parameter& weight, Parameter& bias, int max_rows)
    : context_(context),
      all_weights_(weight),
      all_biases_(bias),
      gathered_(context.workspace.matrix(all_weights_.gradient.rows, all_weights_.cols())),
      weight_(gathered_),
      bias_(context.workspace.matrix(1, gathered_.rows)),
      smoothing_weights_(context.workspace.matrix(1, gathered_.rows)),
      corrections_(context.workspace.matrix(all_weights_.rows() + 1, 2)),
      words_(context.workspace.indices(gathered_.rows)),
      word_weights_(context.workspace.indices(gathered_.rows)) {
  std::vector<float> corrections{0, 0};
  for (int m = 1; m < corrections_.rows; ++m) {
    corrections.push_back(static_cast<float>(std::log(m)));
    corrections.push_back(static_cast<float>(static_cast<double>(m) / all_weights_.rows()));
  }
  context.backend.upload(corrections.data(), corrections_);
  context.backend.prepare_generator(weight_, max_rows, context.purpose);
}

void SampledSoftmax::gather(const WordSample& sample) {
  all_weights_.used.set(sample.words);
  all_biases_.used.set(sample.words);
  const Indices words = words_.upload(sample.words);
  const Indices weights = word_weights_.upload(sample.weights);
  context_.count(traffic(2.0 * words.size * gathered_.cols, 4));

  kernels::Backend& backend = context_.backend;
  const Matrix bias = bias_.as_column().top(words.size);
  backend.gather_rows(all_weights_.value(), words, gathered_.top(words.size), Write::overwrite);
  weight_.rebind(gathered_.top(words.size));
  backend.gather_rows(all_biases_.value().as_column(), words, bias, Write::overwrite);
  backend.gather_rows(corrections_.columns(0, 1), weights, bias, Write::add);
  backend.gather_rows(corrections_.columns(1, 1), weights, smoothing_weights_.as_column().top(words.size),
                      Write::overwrite);
}

void SampledSoftmax::narrow(kernels::GeneratorLoss& loss) const {
  const int words = all_weights_.used.size();
  loss.weight = &weight_;
  loss.bias = bias_.columns(0, words);
  loss.smoothing_weights = smoothing_weights_.columns(0, words);
  loss.weight_gradient = loss.weight_gradient.top(words);
  loss.bias_gradient = loss.bias_gradient.columns(0, words);
}

}  // namespace nmt
