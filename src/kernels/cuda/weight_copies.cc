#include "kernels/cuda/weight_copies.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "kernels/cuda/shapes.h"

namespace nmt::kernels::cuda {
namespace {

struct Bf16Copy final : PackedCopies {
  Bf16Copy(Gpu& device, std::shared_ptr<DeviceBuffer> buffer, Matrix place)
      : gpu(device), memory(std::move(buffer)), copy(place) {}

  [[nodiscard]] Matrix covering(Matrix values) const { return copy.top(padded(values.rows)); }
  void refresh(Matrix values) override { convert_to_bf16(gpu.queue(), values, covering(values)); }
  [[nodiscard]] std::size_t bytes() const override { return copy.size() * kBf16Bytes; }

  Gpu& gpu;
  std::shared_ptr<DeviceBuffer> memory;  // The two copies of a pair share it.
  Matrix copy;
};

const Bf16Copy* copy_of(const Weight& weight) { return weight.copies<Bf16Copy>(); }

void make_copies_side_by_side(Gpu& gpu, const std::vector<const Weight*>& weights) {
  int cols = 0;
  for (const Weight* weight : weights) {
    weight->set_copies(nullptr);
    cols += padded(weight->values().cols);
  }
  const auto memory = std::make_shared<DeviceBuffer>(gpu);
  const Matrix whole = memory->matrix(padded(weights[0]->values().rows), cols, kBf16Bytes);
  int first = 0;
  for (const Weight* weight : weights) {
    auto made = std::make_unique<Bf16Copy>(gpu, memory, whole.columns(first, padded(weight->values().cols)));
    made->refresh(weight->values());
    first += made->copy.cols;
    weight->set_copies(std::move(made));
  }
}

}  // namespace

Matrix bf16_copy(Gpu& gpu, const Weight& weight) {
  if (copy_of(weight) == nullptr) make_copies_side_by_side(gpu, {&weight});
  return copy_of(weight)->covering(weight.values());
}

Matrix bf16_copy(Gpu& gpu, WeightPair weights) {
  const Bf16Copy* left = copy_of(weights.left);
  const Bf16Copy* right = copy_of(weights.right);
  if (left == nullptr || right == nullptr || left->memory != right->memory ||
      !std::less{}(left->copy.data, right->copy.data)) {
    make_copies_side_by_side(gpu, {&weights.left, &weights.right});
  }
  Matrix both = bf16_copy(gpu, weights.left);
  both.cols += padded(weights.right.values().cols);
  return both;
}

std::vector<UpdateEntry> updates_with_copies(const ParameterUpdate& parameter) {
  if (parameter.weight == nullptr) return {};
  std::vector<const Weight*> copied{parameter.weight};
  for (const Weight& part : parameter.weight->parts()) copied.push_back(&part);
  std::erase_if(copied, [](const Weight* weight) { return copy_of(*weight) == nullptr; });
  std::ranges::sort(copied, std::less{}, [](const Weight* weight) { return weight->values().data; });

  std::vector<UpdateEntry> entries;
  int covered = 0;
  for (const Weight* weight : copied) {
    const Matrix values = weight->values();
    if (values.data != parameter.value.data + covered * sizeof(float)) return {};
    ParameterUpdate range = parameter;
    for (Matrix* matrix : {&range.value, &range.gradient, &range.mean, &range.variance}) {
      if (matrix->present()) *matrix = matrix->columns(covered, values.cols);
    }
    entries.push_back(update_entry(range, copy_of(*weight)->copy));
    covered += values.cols;
  }
  if (covered != parameter.value.cols) return {};
  return entries;
}

}  // namespace nmt::kernels::cuda
