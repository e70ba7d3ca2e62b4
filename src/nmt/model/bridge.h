#pragma once

#include <optional>

#include "nmt/model/linear.h"
#include "nmt/model/model_options.h"

namespace nmt {

// Turns the encoder's last state into the decoder's first.
class Bridge {
 public:
  // Returns null unless the bridge is dense.
  static Parameter* declare(const ParameterList::Module& module, const ModelOptions& options);

  Bridge(const ExecutionContext& context, const ModelOptions& options, const Parameter* weight, int max_sentences);

  [[nodiscard]] Matrix forward(Matrix encoder_state);
  // The decoder leaves the gradient of its first state here. A copy needs no room of its own.
  [[nodiscard]] Matrix gradient(Matrix encoder_gradient) const {
    return type_ == BridgeType::copy ? encoder_gradient : gradient_.top(encoder_gradient.rows);
  }
  void backward(Matrix encoder_gradient, Write write) const;

 private:
  ExecutionContext context_;
  BridgeType type_;
  std::optional<Linear> dense_;
  Matrix input_;
  Matrix output_;
  Matrix gradient_;
};

}  // namespace nmt
