#include "kernels/cpu/eigen_gemm.h"

#include <Eigen/Core>

namespace nmt::kernels::cpu {

void NMT_EIGEN_FUNCTION(const EigenGemm& problem) {
  using Dense = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Eigen::Map<Dense, 0, Eigen::OuterStride<>> output(problem.output, problem.rows, problem.cols,
                                                    Eigen::OuterStride<>(problem.output_pitch));
  if (!problem.adds) output.setZero();
  output.noalias() += Eigen::Map<const Dense>(problem.left, problem.rows, problem.depth) *
                      Eigen::Map<const Dense>(problem.right, problem.depth, problem.cols);
}

}  // namespace nmt::kernels::cpu
