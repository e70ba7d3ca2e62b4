#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>

#include "kernels/gpu/constants.h"
#include "kernels/operations.h"

// Kernels see matrices through these views. A float4 is four floats of a row, from a column that is a multiple of 4.
namespace nmt::kernels::cuda {

struct alignas(16) Float4 {
  float lanes[4];  // NOLINT(*-c-arrays): std::array has no device functions

  __device__ float operator[](int lane) const { return lanes[lane]; }
};

template <class Lane>
__device__ __forceinline__ Float4 each_lane(const Lane& lane) {
  return {{lane(0), lane(1), lane(2), lane(3)}};
}

__device__ __forceinline__ Float4 operator+(Float4 a, Float4 b) {
  return each_lane([&](int i) { return a[i] + b[i]; });
}

__device__ __forceinline__ Float4 operator*(float factor, Float4 a) {
  return each_lane([&](int i) { return factor * a[i]; });
}

__device__ __forceinline__ Float4 operator*(Float4 a, Float4 b) {
  return each_lane([&](int i) { return a[i] * b[i]; });
}

__device__ __forceinline__ Float4 tanh_of(Float4 x) {
  return each_lane([&](int k) { return tanhf(x[k]); });
}

__device__ __forceinline__ Float4 tanh_gradient(Float4 gradient, Float4 activated) {
  return each_lane([&](int k) { return gpu::through_tanh(gradient[k], activated[k]); });
}

// Rounds two values to bf16, with the first in the lower half.
__device__ __forceinline__ unsigned pack_bf16(float first, float second) {
  const __nv_bfloat162_raw pair = __floats2bfloat162_rn(first, second);
  return pair.x | (static_cast<unsigned>(pair.y) << 16U);
}

// Writes the first `count` lanes as bf16. An aligned destination takes a whole float4 as one 8-byte word.
template <bool kAligned>
__device__ __forceinline__ void store_bf16(std::uint16_t* destination, Float4 value, int count = 4) {
  if (kAligned && count >= 4) {
    *reinterpret_cast<uint2*>(destination) = uint2{pack_bf16(value[0], value[1]), pack_bf16(value[2], value[3])};
    return;
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (i < count) destination[i] = static_cast<std::uint16_t>(pack_bf16(value[i], 0));
  }
}

// Accesses an fp32 matrix an element at a time. Writes go to its bf16 copy too, if it has one.
struct ScalarView {
  __host__ __device__ explicit ScalarView(const Matrix& matrix)
      : data(reinterpret_cast<float*>(matrix.data)),
        bf16(matrix.bf16),
        pitch(matrix.pitch),
        rows(matrix.rows),
        cols(matrix.cols) {}

  __device__ bool present() const { return data != nullptr; }
  __device__ float at(int row, int col) const { return data[row * pitch + col]; }

  __device__ __forceinline__ void set(int row, int col, float value) const {
    data[row * pitch + col] = value;
    if (bf16 != nullptr) bf16[row * pitch + col] = static_cast<std::uint16_t>(pack_bf16(value, 0));
  }

  float* data;
  std::uint16_t* bf16;
  std::ptrdiff_t pitch;
  int rows;
  int cols;
};

// Accesses an fp32 matrix a float4 at a time. The host decides whether it is aligned (see with_alignment), because a
// load that branches keeps the compiler from issuing the next one before it has arrived.
template <bool kAligned>
struct Float4View : ScalarView {
  using ScalarView::ScalarView;

  // Lanes past the last column hold anything: an aligned row's pitch has room for the whole of its last float4.
  __device__ __forceinline__ Float4 load(int row, int col) const {
    if (!kAligned) return each_lane([&](int i) { return col + i < cols ? at(row, col + i) : 0.0F; });
    const float4 all = *reinterpret_cast<const float4*>(data + row * pitch + (col < cols ? col : 0));
    return {{all.x, all.y, all.z, all.w}};
  }

  // `inside` and `dot` leave out the lanes past the last column.
  __device__ __forceinline__ Float4 inside(int col, Float4 value) const {
    return each_lane([&](int i) { return col + i < cols ? value[i] : 0.0F; });
  }
  __device__ __forceinline__ float dot(int col, Float4 a, Float4 b) const {
    const Float4 terms = inside(col, a * b);
    return terms[0] + terms[1] + terms[2] + terms[3];
  }

  __device__ __forceinline__ void store(int row, int col, Float4 value) const {
    float* destination = data + row * pitch + col;
    if (kAligned && col + 4 <= cols) {
      *reinterpret_cast<float4*>(destination) = float4{value[0], value[1], value[2], value[3]};
    } else {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (col + i < cols) destination[i] = value[i];
      }
    }
    if (bf16 != nullptr) store_bf16<kAligned>(bf16 + row * pitch + col, value, cols - col);
  }

  // Returns the old value if the write adds to it, and otherwise zero.
  __device__ __forceinline__ Float4 kept(int row, int col, Write write) const {
    return write == Write::add ? load(row, col) : Float4{};
  }
};

class Mask {
 public:
  explicit Mask(const Dropout& dropout) : keys_(dropout.keys.data), rule_(gpu::mask_rule(dropout)) {}

  // The row's key is the mask's only load, so a kernel asks for it along with its other loads.
  __device__ __forceinline__ std::int32_t key(int row) const { return rule_.threshold > 0 ? keys_[row] : 0; }

  __device__ __forceinline__ float apply(std::int32_t key, int col, float value) const {
    return gpu::masked(rule_, key, col, value);
  }

  __device__ __forceinline__ Float4 apply(std::int32_t key, int col, Float4 value) const {
    return each_lane([&](int i) { return apply(key, col + i, value[i]); });
  }

 private:
  const std::int32_t* keys_;
  gpu::MaskRule rule_;
};

// Calls use(i, load(i)) for i = first, first + stride, ... below `end`, but makes kBatch loads before it uses any. A
// thread then waits for memory once a batch and not once an item.
template <int kBatch, class Load, class Use>
__device__ __forceinline__ void with_batched_loads(int first, int end, int stride, const Load& load, const Use& use) {
  for (int i = first; i < end; i += kBatch * stride) {
    decltype(load(i)) loaded[kBatch];  // NOLINT(*-c-arrays)
#pragma unroll
    for (int k = 0; k < kBatch; ++k) loaded[k] = load(i + k * stride < end ? i + k * stride : i);
#pragma unroll
    for (int k = 0; k < kBatch; ++k) {
      if (i + k * stride < end) use(i + k * stride, loaded[k]);
    }
  }
}

}  // namespace nmt::kernels::cuda
