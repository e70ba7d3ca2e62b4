#pragma once

// These are the reference GEMMs, row moves and element-wise kernels.

#include "kernels/quantization.h"
#include "kernels/random.h"
#include "kernels/reference/eigen_views.h"
#include "kernels/reference/reference_backend.h"

namespace nmt::kernels {
namespace reference {

template <typename T>
Array<T> matmul(const Array<T>& left, const Array<T>& right) {
  if (left.cols() != right.rows()) throw std::invalid_argument("a GEMM's operands differ in depth");
  return (left.matrix() * right.matrix()).array();
}

// Returns what int8 leaves of each row.
template <typename T>
Array<T> round_rows(Array<T> values, const Rounding& rounding) {
  for (auto row : values.rowwise()) {
    float largest = 0;
    for (const T value : row) largest = larger_magnitude(largest, static_cast<float>(value));
    const Grid grid(largest, rounding);
    for (int i = 0; i < row.size(); ++i) row[i] = static_cast<T>(grid.round(static_cast<float>(row[i]), i)) * grid.step;
  }
  return values;
}

template <typename T>
Array<T> int8_matmul(const Array<T>& left, const Array<T>& right, const GemmRounding& rounding) {
  return matmul<T>(round_rows<T>(left, rounding.left), round_rows<T>(right.transpose(), rounding.right).transpose());
}

}  // namespace reference

template <typename T>
void ReferenceBackend<T>::gemm(Matrix input, const Weight& weight, Orientation orientation, Matrix output,
                               Write write) {
  using namespace reference;
  const View<T> w = view<T>(weight.values());
  const Array<T> right = orientation == Orientation::plain ? Array<T>(w) : Array<T>(w.transpose());
  store(int8_ ? int8_matmul<T>(view<T>(input), right, input_times_weight(gradient_key_))
              : matmul<T>(view<T>(input), right),
        output, write);
}

template <typename T>
void ReferenceBackend<T>::weight_gradient(Matrix left, Matrix right, Matrix output, Write write) {
  using namespace reference;
  if (!int8_) return store(matmul<T>(view<T>(left).transpose(), view<T>(right)), output, write);
  for (int first = 0; first < left.rows; first += kInt8SlabTokens, write = Write::add) {
    const int tokens = std::min(kInt8SlabTokens, left.rows - first);
    store(int8_matmul<T>(view<T>(left.row_range(first, tokens)).transpose(), view<T>(right.row_range(first, tokens)),
                         gradient_times_input(gradient_key_)),
          output, write);
  }
}

template <typename T>
void ReferenceBackend<T>::zero(Matrix matrix) {
  reference::view<T>(matrix).setZero();
}

template <typename T>
void ReferenceBackend<T>::copy(Matrix source, Matrix output, Write write) {
  reference::store<T>(reference::view<T>(source), output, write);
}

template <typename T>
void ReferenceBackend<T>::lerp(Matrix source, double weight, Matrix output) {
  using namespace reference;
  view<T>(output) += static_cast<T>(weight) * (view<T>(source) - view<T>(output));
}

template <typename T>
void ReferenceBackend<T>::gather_rows(Matrix source, Indices rows, Matrix output, Write write) {
  using namespace reference;
  Array<T> gathered = Array<T>::Zero(rows.size, source.cols);
  for (int i = 0; i < rows.size; ++i) {
    if (rows.data[i] != kNoIndex) gathered.row(i) = view<T>(source.row_range(rows.data[i], 1));
  }
  store(gathered, output, write);
}

template <typename T>
void ReferenceBackend<T>::scatter_add(Matrix source, RowGroups groups, Matrix output) {
  using namespace reference;
  for (int g = 0; g < groups.count(); ++g) {
    for (int i = groups.offsets.data[g]; i < groups.offsets.data[g + 1]; ++i) {
      view<T>(output.row_range(groups.output_row(g), 1)) += view<T>(source.row_range(groups.members.data[i], 1));
    }
  }
}

template <typename T>
void ReferenceBackend<T>::sum_rows(Matrix source, Matrix output, Write write) {
  reference::store<T>(reference::view<T>(source).colwise().sum(), output, write);
}

template <typename T>
void ReferenceBackend<T>::dropout(Matrix input, const Dropout& mask, Matrix output, Write write) {
  using namespace reference;
  Array<T> kept = view<T>(input) * static_cast<T>(1 / (1 - mask.rate));
  for (int r = 0; r < input.rows && mask.rate > 0; ++r) {
    const std::uint32_t stream = dropout_stream(mask.keys.data[r], mask.id);
    for (int unit = 0; unit < input.cols; ++unit) {
      if (dropout_draw(stream, unit) < dropout_threshold(mask.rate)) kept(r, unit) = 0;
    }
  }
  store(kept, output, write);
}

template <typename T>
void ReferenceBackend<T>::tanh_forward(Matrix values) {
  reference::view<T>(values) = reference::view<T>(values).tanh();
}

template <typename T>
void ReferenceBackend<T>::tanh_backward(Matrix output, Matrix gradient) {
  reference::view<T>(gradient) *= 1 - reference::view<T>(output).square();
}

}  // namespace nmt::kernels
