#include "kernels/cpu/eigen_product.h"

#include <Eigen/Core>

namespace nmt::kernels::cpu {

void NMT_EIGEN_FUNCTION(const EigenProduct& product) {
  using Dense = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Eigen::Map<Dense, 0, Eigen::OuterStride<>> output(product.output, product.rows, product.cols,
                                                    Eigen::OuterStride<>(product.output_pitch));
  if (!product.adds) output.setZero();
  output.noalias() += Eigen::Map<const Dense>(product.left, product.rows, product.depth) *
                      Eigen::Map<const Dense>(product.right, product.depth, product.cols);
}

}  // namespace nmt::kernels::cpu
