#pragma once

#include "nmt/model/execution_context.h"
#include "nmt/model/weights.h"

namespace nmt {

// y = x . W^T, where W is a parameter or a run of its columns. A layer that reads two inputs side by side is two of
// these, so the input that is known in advance can be multiplied outside the time loop.
class Linear {
 public:
  Linear(const ExecutionContext& context, const Parameter& weight, int max_rows)
      : Linear(context, weight, max_rows, 0, weight.cols) {}

  Linear(const ExecutionContext& context, const Parameter& weight, int max_rows, int first_input, int inputs)
      : backend_(&context.backend),
        weight_(weight.value.columns(first_input, inputs)),
        gradient_(context.training() ? weight.gradient.columns(first_input, inputs) : Matrix{}) {
    backend_->prepare_gemm(weight_, max_rows, context.purpose);
  }

  [[nodiscard]] Matrix weight() const { return weight_; }

  // Of each of the three products.
  [[nodiscard]] double flops(int rows) const { return 2.0 * rows * static_cast<double>(weight_.size()); }

  void forward(Matrix x, Matrix y, Write write) const {
    backend_->gemm(x, weight_, kernels::Orientation::transposed, y, write);
  }

  // dx = dy . W
  void backward(Matrix dy, Matrix dx, Write write) const {
    backend_->gemm(dy, weight_, kernels::Orientation::plain, dx, write);
  }

  // dW = dy^T . x
  void weight_gradient(Matrix dy, Matrix x, Write write) const { backend_->weight_gradient(dy, x, gradient_, write); }

 private:
  kernels::Backend* backend_;
  Matrix weight_;
  Matrix gradient_;
};

}  // namespace nmt
