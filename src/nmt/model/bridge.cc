#include "nmt/model/bridge.h"

namespace nmt {

Parameter* Bridge::declare(const ParameterList::Module& module, const ModelOptions& options) {
  if (!options.has_dense_bridge()) return nullptr;
  return module.declare(
      "weight", {options.decoder_layers() * options.state_size(), options.encoder_layers() * options.state_size()});
}

Bridge::Bridge(const ExecutionContext& context, const ModelOptions& options, const Parameter* weight, int max_sentences)
    : context_(context), type_(options.bridge) {
  if (type_ == BridgeType::copy) return;
  output_ = context.workspace.matrix(max_sentences, options.decoder_layers() * options.state_size());
  gradient_ = context.operand_if(context.training(), max_sentences, output_.cols);
  context.backend.zero(output_);
  if (weight != nullptr) dense_.emplace(context, *weight, max_sentences);
}

Matrix Bridge::forward(Matrix encoder_state) {
  if (type_ == BridgeType::copy) return encoder_state;
  input_ = encoder_state;
  const Matrix output = output_.top(input_.rows);
  if (!dense_) return output;
  const auto scope = context_.scope("bridge", dense_->work(input_.rows));
  dense_->forward(input_, output, Write::overwrite);
  if (type_ == BridgeType::dense_nonlinear) context_.backend.tanh_forward(output);
  return output;
}

void Bridge::backward(Matrix encoder_gradient, Write write) const {
  if (type_ == BridgeType::none) context_.backend.zero(encoder_gradient);
  if (!dense_) return;
  const auto scope = context_.scope("bridge", dense_->work(input_.rows) + dense_->gradient_work(input_.rows));
  const Matrix output_gradient = gradient(encoder_gradient);
  if (type_ == BridgeType::dense_nonlinear) context_.backend.tanh_backward(output_.top(input_.rows), output_gradient);
  dense_->weight_gradient(output_gradient, input_, write);
  dense_->backward(output_gradient, encoder_gradient, Write::overwrite);
}

}  // namespace nmt
