#pragma once

#include <Eigen/Core>

#include "kernels/matrix.h"

namespace nmt::kernels::reference {

template <typename T>
using Array = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <typename T>
using Row = Eigen::Array<T, 1, Eigen::Dynamic>;

template <typename T>
using View = Eigen::Map<Array<T>, Eigen::Unaligned, Eigen::OuterStride<>>;

template <typename T>
View<T> view(Matrix matrix) {
  return {matrix.row<T>(0), matrix.rows, matrix.cols, Eigen::OuterStride<>(matrix.pitch)};
}

template <typename T>
Matrix matrix_over(Array<T>& array) {
  return Matrix::over(array.data(), static_cast<int>(array.rows()), static_cast<int>(array.cols()));
}

template <typename T>
void store(const Array<T>& values, Matrix output, Write write) {
  if (values.rows() != output.rows || values.cols() != output.cols) {
    throw std::invalid_argument("a kernel's result and its output differ in shape");
  }
  if (write == Write::add) {
    view<T>(output) += values;
  } else {
    view<T>(output) = values;
  }
}

template <typename T>
Row<T> log_softmax(const Row<T>& scores) {
  const Row<T> shifted = scores - scores.maxCoeff();
  return shifted - std::log(shifted.exp().sum());
}

}  // namespace nmt::kernels::reference
