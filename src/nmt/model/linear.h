#pragma once

#include "nmt/model/execution_context.h"
#include "nmt/model/parameter.h"

namespace nmt {

// y = x . W^T, where W is a parameter or a range of its columns. A layer that reads two inputs side by side is two of
// these, so the input that is known in advance can be multiplied outside the time loop.
class Linear {
 public:
  Linear(const ExecutionContext& context, const Parameter& parameter, int max_rows)
      : Linear(context, parameter, max_rows, 0, parameter.cols()) {}

  Linear(const ExecutionContext& context, const Parameter& parameter, int max_rows, int first_input, int inputs)
      : backend_(&context.backend),
        weight_(&parameter.weight.columns(first_input, inputs)),
        gradient_(context.training() ? parameter.gradient.columns(first_input, inputs) : Matrix{}) {
    backend_->prepare_gemm(*weight_, max_rows, context.purpose);
  }

  [[nodiscard]] const kernels::Weight& weight() const { return *weight_; }
  // Counts the work of `forward` or `backward` on so many rows, in so many calls.
  [[nodiscard]] Work work(int rows, int calls = 1) const {
    return gemm_work(*backend_, weight_->values(), rows, calls);
  }
  [[nodiscard]] Work gradient_work(int rows) const { return weight_gradient_work(weight_->values(), rows); }

  void forward(Matrix x, Matrix y, Write write) const {
    backend_->gemm(x, *weight_, kernels::Orientation::transposed, y, write);
  }

  // dx = dy . W
  void backward(Matrix dy, Matrix dx, Write write) const {
    backend_->gemm(dy, *weight_, kernels::Orientation::plain, dx, write);
  }

  // dW = dy^T . x
  void weight_gradient(Matrix dy, Matrix x, Write write) const { backend_->weight_gradient(dy, x, gradient_, write); }

 private:
  kernels::Backend* backend_;
  const kernels::Weight* weight_;
  Matrix gradient_;
};

}  // namespace nmt
