#include "kernels/cuda/weight_copies.h"

#include <functional>

#include "kernels/cuda/shapes.h"

namespace nmt::kernels::cuda {
namespace {

bool overlaps(Matrix weight, const std::byte* data, std::size_t bytes) {
  return std::less{}(weight.data, data + bytes) &&
         std::less{}(data, weight.data + values_spanned(weight) * sizeof(float));
}

}  // namespace

const WeightCopies::Entry* WeightCopies::find(Matrix weight) const {
  const auto found = entries_.find({weight.data, weight.cols});
  return found != entries_.end() && found->second.weight.rows >= weight.rows ? &found->second : nullptr;
}

void WeightCopies::add(const std::vector<Matrix>& weights) {
  int cols = 0;
  for (const Matrix& weight : weights) {
    entries_.erase({weight.data, weight.cols});
    cols += padded(weight.cols);
  }
  const auto memory = std::make_shared<DeviceBuffer>(gpu_);
  const Matrix whole = memory->matrix(padded(weights[0].rows), cols, kBf16Bytes);
  int first = 0;
  for (const Matrix& weight : weights) {
    const Matrix copy = whole.columns(first, padded(weight.cols));
    convert_to_bf16(gpu_.queue(), weight, copy);
    entries_[{weight.data, weight.cols}] = {weight, copy, memory};
    first += copy.cols;
  }
}

Matrix WeightCopies::of(Matrix weight) {
  if (find(weight) == nullptr) add({weight});
  return find(weight)->copy.top(padded(weight.rows));
}

Matrix WeightCopies::of(MatrixPair weights) {
  const Entry* left = find(weights.left);
  const Entry* right = find(weights.right);
  if (left == nullptr || right == nullptr || left->memory != right->memory ||
      !std::less{}(left->copy.data, right->copy.data)) {
    add({weights.left, weights.right});
  }
  Matrix both = of(weights.left);
  both.cols += padded(weights.right.cols);
  return both;
}

void WeightCopies::top_rewritten(Matrix weight) {
  const Matrix copy = of(weight);
  convert_to_bf16(gpu_.queue(), weight, copy);
}

void WeightCopies::changed(Matrix matrix) {
  for (const auto& [key, entry] : entries_) {
    if (!overlaps(entry.weight, matrix.data, values_spanned(matrix) * sizeof(float))) continue;
    convert_to_bf16(gpu_.queue(), entry.weight, entry.copy);
  }
}

void WeightCopies::memory_released(const std::byte* data, std::size_t bytes) {
  std::erase_if(entries_, [&](const auto& entry) { return overlaps(entry.second.weight, data, bytes); });
}

std::vector<UpdateEntry> WeightCopies::split(const ParameterUpdate& parameter) const {
  const Matrix value = parameter.value;
  std::vector<UpdateEntry> runs;
  int covered = 0;
  for (const auto& [key, entry] : entries_) {  // They come in the order of their addresses.
    const Matrix weight = entry.weight;
    if (!overlaps(weight, value.data, values_spanned(value) * sizeof(float))) continue;
    const bool is_next = weight.data == value.data + covered * sizeof(float) && covered + weight.cols <= value.cols;
    if (!is_next || weight.rows != value.rows || weight.pitch != value.pitch) return {};
    ParameterUpdate run = parameter;
    for (Matrix* matrix : {&run.value, &run.gradient, &run.mean, &run.variance}) {
      if (matrix->present()) *matrix = matrix->columns(covered, weight.cols);
    }
    runs.push_back(update_entry(run, entry.copy));
    covered += weight.cols;
  }
  if (covered != value.cols) runs.clear();
  return runs;
}

}  // namespace nmt::kernels::cuda
