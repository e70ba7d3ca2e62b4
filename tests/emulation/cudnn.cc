// cuDNN's RNN API for one-layer, one-way fp32 LSTMs and GRUs from a zero state. It refuses anything else.

// The module looks these functions up by name.
#pragma GCC visibility push(default)
#include <cudnn.h>
#pragma GCC visibility pop

#include <map>
#include <numeric>

#include "emulation/machine.h"
#include "emulation/rnn_maths.h"

using emulation::is_device_memory;
using emulation::RnnMaths;

// NOLINTBEGIN(*-identifier-naming, *-inconsistent-declaration-parameter-name): cuDNN's names
struct cudnnContext {
  cudaStream_t stream = nullptr;
  std::map<const void*, int> stages;  // by reserve space: 1 after the forward pass, 2 after the backward one for data
};

struct cudnnDropoutStruct {
  bool set = false;
};

struct cudnnTensorStruct {
  std::vector<int> sizes;
  std::vector<int> strides;
};

struct cudnnRNNDataStruct {
  int steps = 0;
  int size = 0;
  std::vector<int> lengths;
  float fill = NAN;

  [[nodiscard]] std::size_t floats() const { return lengths.size() * steps * size; }
};

struct cudnnRNNStruct {
  int inputs = 0;
  int size = 0;
  bool padded = false;
  int gates = 4;

  // The layout is not promised. Real cuDNN has no gaps; here odd sizes do, so that a caller must ask.
  [[nodiscard]] std::size_t offset(int piece) const {
    std::size_t total = 0;
    for (int before = 0; before < piece; ++before)
      total += size * (before < gates ? inputs : before < 2 * gates ? size : 1) + size % 2;
    return total;
  }
  [[nodiscard]] std::size_t weight_bytes() const { return offset(4 * gates) * sizeof(float); }
};

namespace {

constexpr auto kOk = CUDNN_STATUS_SUCCESS;
constexpr auto kBad = CUDNN_STATUS_BAD_PARAM;
constexpr auto kUnsupported = CUDNN_STATUS_NOT_SUPPORTED;

// As in real cuDNN, a smaller batch can need more.
std::size_t work_bytes(const cudnnRNNDataStruct& x) {
  return 4096 + 16 * (std::accumulate(x.lengths.begin(), x.lengths.end(), 0) % 7);
}

std::size_t reserve_bytes(const cudnnRNNStruct& rnn, const cudnnRNNDataStruct& x) {
  return x.lengths.size() * x.steps * rnn.size * RnnMaths::kKept * sizeof(float);
}

bool holds(const void* data, const cudnnRNNDataStruct& shape) {
  return is_device_memory(data, shape.floats() * sizeof(float));
}

// The arguments that the three compute calls share.
struct Call {
  cudnnHandle_t handle;
  const cudnnRNNStruct& rnn;
  const int32_t* device_lengths;
  const cudnnRNNDataStruct& x;
  const cudnnRNNDataStruct& y;
  const cudnnTensorStruct& state;
  std::pair<std::size_t, const void*> weights;
  std::pair<std::size_t, void*> work;
  std::pair<std::size_t, void*> reserve;
  bool training = true;

  [[nodiscard]] bool valid() const {
    const auto width = static_cast<int>(x.lengths.size());
    const auto enough = [](auto space, std::size_t needed) {
      return space.first >= needed && is_device_memory(space.second, space.first);
    };
    return x.size == rnn.inputs && y.size == rnn.size && x.steps == y.steps && x.lengths == y.lengths &&
           (rnn.padded || std::ranges::min(x.lengths) == x.steps) && state.sizes == std::vector{1, width, rnn.size} &&
           state.strides == std::vector{width * rnn.size, rnn.size, 1} &&
           is_device_memory(device_lengths, width * sizeof(int32_t)) && enough(weights, rnn.weight_bytes()) &&
           enough(work, work_bytes(x)) && (!training || enough(reserve, reserve_bytes(rnn, x)));
  }

  [[nodiscard]] bool holds_state(const void* data) const {
    return data == nullptr || is_device_memory(data, x.lengths.size() * rnn.size * sizeof(float));
  }

  // Queues compute(maths, slot) for each slot, after filling `output`.
  template <class Compute>
  void submit(float* output, std::size_t floats, float fill, const Compute& compute) const {
    if (handle->stream->capture) emulation::fault("cuDNN's ragged batches are not known to work in a graph");
    emulation::count("cudnn_calls");
    RnnMaths maths{
        rnn.gates, rnn.inputs, rnn.size, x.lengths, {}, {}, training ? static_cast<float*>(reserve.second) : nullptr};
    for (int id = 0; id < 2 * rnn.gates; ++id) {
      maths.matrices[id] = static_cast<float*>(const_cast<void*>(weights.second)) + rnn.offset(id);
      maths.biases[id] = static_cast<float*>(const_cast<void*>(weights.second)) + rnn.offset(2 * rnn.gates + id);
    }
    emulation::submit(
        handle->stream, {[=, lengths = device_lengths, scratch = work] {
          if (emulation::does_arithmetic() && !std::equal(maths.lengths.begin(), maths.lengths.end(), lengths))
            emulation::fault("devSeqLengths differs from the descriptor");
          if (!emulation::does_arithmetic()) return;
          std::fill_n(static_cast<char*>(scratch.second), scratch.first, '\xff');
          std::fill_n(output, floats, fill);
          for (int slot = 0; slot < std::ssize(maths.lengths); ++slot) compute(maths, slot);
        }});
  }
};

template <typename T>
cudnnStatus_t create(T** handle) {
  *handle = new T;
  return kOk;
}

template <typename T>
cudnnStatus_t destroy(T* handle) {
  delete handle;
  return kOk;
}

}  // namespace

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) { return create(handle); }
cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) { return destroy(handle); }
cudnnStatus_t cudnnCreateDropoutDescriptor(cudnnDropoutDescriptor_t* handle) { return create(handle); }
cudnnStatus_t cudnnDestroyDropoutDescriptor(cudnnDropoutDescriptor_t handle) { return destroy(handle); }
cudnnStatus_t cudnnCreateRNNDescriptor(cudnnRNNDescriptor_t* handle) { return create(handle); }
cudnnStatus_t cudnnDestroyRNNDescriptor(cudnnRNNDescriptor_t handle) { return destroy(handle); }
cudnnStatus_t cudnnCreateRNNDataDescriptor(cudnnRNNDataDescriptor_t* handle) { return create(handle); }
cudnnStatus_t cudnnDestroyRNNDataDescriptor(cudnnRNNDataDescriptor_t handle) { return destroy(handle); }
cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t* handle) { return create(handle); }
cudnnStatus_t cudnnDestroyTensorDescriptor(cudnnTensorDescriptor_t handle) { return destroy(handle); }

size_t cudnnGetVersion() { return CUDNN_VERSION; }

const char* cudnnGetErrorString(cudnnStatus_t status) { return status == kBad ? "a bad parameter" : "not supported"; }
void cudnnGetLastErrorString(char* message, size_t /*size*/) { *message = '\0'; }

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return kOk;
}

cudnnStatus_t cudnnSetDropoutDescriptor(cudnnDropoutDescriptor_t dropout, cudnnHandle_t /*handle*/, float rate,
                                        void* /*states*/, size_t /*bytes*/, unsigned long long /*seed*/) {
  dropout->set = rate == 0;
  return dropout->set ? kOk : kUnsupported;
}

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t type, int rank,
                                         const int* sizes, const int* strides) {
  *tensor = {{sizes, sizes + rank}, {strides, strides + rank}};
  return type == CUDNN_DATA_FLOAT && rank >= 3 ? kOk : kBad;
}

cudnnStatus_t cudnnSetRNNDescriptor_v8(cudnnRNNDescriptor_t rnn, cudnnRNNAlgo_t algorithm, cudnnRNNMode_t cell,
                                       cudnnRNNBiasMode_t bias, cudnnDirectionMode_t direction,
                                       cudnnRNNInputMode_t input, cudnnDataType_t type, cudnnDataType_t math_type,
                                       cudnnMathType_t /*math*/, int32_t inputs, int32_t size, int32_t projection,
                                       int32_t layers, cudnnDropoutDescriptor_t dropout, uint32_t flags) {
  if (inputs < 1 || size < 1 || projection < 1 || projection > size || dropout == nullptr || !dropout->set) return kBad;
  if (algorithm != CUDNN_RNN_ALGO_STANDARD || (cell != CUDNN_LSTM && cell != CUDNN_GRU) ||
      bias != CUDNN_RNN_DOUBLE_BIAS || direction != CUDNN_UNIDIRECTIONAL || input != CUDNN_LINEAR_INPUT ||
      type != CUDNN_DATA_FLOAT || math_type != type || projection != size || layers != 1) {
    return kUnsupported;
  }
  *rnn = {inputs, size, (flags & CUDNN_RNN_PADDED_IO_ENABLED) != 0, cell == CUDNN_LSTM ? 4 : 3};
  return kOk;
}

cudnnStatus_t cudnnSetRNNDataDescriptor(cudnnRNNDataDescriptor_t data, cudnnDataType_t type,
                                        cudnnRNNDataLayout_t layout, int steps, int width, int size, const int* lengths,
                                        void* fill) {
  if (type != CUDNN_DATA_FLOAT || layout != CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED) return kUnsupported;
  if (steps < 1 || steps > 65535 || width < 1 || size < 1) return kBad;
  *data = {steps, size, {lengths, lengths + width}, fill != nullptr ? *static_cast<float*>(fill) : NAN};
  return std::ranges::min(data->lengths) >= 1 && std::ranges::max(data->lengths) <= steps ? kOk : kBad;
}

cudnnStatus_t cudnnGetRNNWeightSpaceSize(cudnnHandle_t /*handle*/, cudnnRNNDescriptor_t rnn, size_t* bytes) {
  *bytes = rnn->weight_bytes();
  return kOk;
}

cudnnStatus_t cudnnGetRNNWeightParams(cudnnHandle_t /*handle*/, cudnnRNNDescriptor_t rnn, int32_t layer, size_t bytes,
                                      const void* space, int32_t id, cudnnTensorDescriptor_t /*matrix_shape*/,
                                      void** matrix, cudnnTensorDescriptor_t /*bias_shape*/, void** bias) {
  if (layer != 0 || id < 0 || id >= 2 * rnn->gates || bytes < rnn->weight_bytes()) return kBad;
  *matrix = static_cast<float*>(const_cast<void*>(space)) + rnn->offset(id);
  *bias = static_cast<float*>(const_cast<void*>(space)) + rnn->offset(2 * rnn->gates + id);
  return kOk;
}

cudnnStatus_t cudnnGetRNNTempSpaceSizes(cudnnHandle_t /*handle*/, cudnnRNNDescriptor_t rnn, cudnnForwardMode_t mode,
                                        cudnnRNNDataDescriptor_t x, size_t* work, size_t* reserve) {
  *work = work_bytes(*x);
  *reserve = mode == CUDNN_FWD_MODE_TRAINING ? reserve_bytes(*rnn, *x) : 0;
  return kOk;
}

cudnnStatus_t cudnnRNNForward(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn, cudnnForwardMode_t mode,
                              const int32_t* lengths, cudnnRNNDataDescriptor_t x_shape, const void* x,
                              cudnnRNNDataDescriptor_t y_shape, void* y, cudnnTensorDescriptor_t h_shape,
                              const void* hx, void* hy, cudnnTensorDescriptor_t c_shape, const void* cx, void* cy,
                              size_t weight_bytes, const void* weights, size_t work_size, void* work,
                              size_t reserve_size, void* reserve) {
  if (hx != nullptr || hy != nullptr || cx != nullptr) return kUnsupported;
  const Call call{handle,
                  *rnn,
                  lengths,
                  *x_shape,
                  *y_shape,
                  *h_shape,
                  {weight_bytes, weights},
                  {work_size, work},
                  {reserve_size, reserve},
                  mode == CUDNN_FWD_MODE_TRAINING};
  if (!call.valid() || c_shape->sizes != h_shape->sizes || !holds(x, *x_shape) || !holds(y, *y_shape) ||
      !call.holds_state(cy))
    return kBad;
  if (call.training) handle->stages[reserve] = 1;
  call.submit(static_cast<float*>(y), y_shape->floats(), y_shape->fill, [=](const RnnMaths& maths, int slot) {
    maths.forward(static_cast<const float*>(x), static_cast<float*>(y), static_cast<float*>(cy), slot);
  });
  return kOk;
}

cudnnStatus_t cudnnRNNBackwardData_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn, const int32_t* lengths,
                                      cudnnRNNDataDescriptor_t y_shape, const void* y, const void* dy,
                                      cudnnRNNDataDescriptor_t x_shape, void* dx, cudnnTensorDescriptor_t h_shape,
                                      const void* hx, const void* dhy, void* dhx, cudnnTensorDescriptor_t c_shape,
                                      const void* cx, const void* dcy, void* dcx, size_t weight_bytes,
                                      const void* weights, size_t work_size, void* work, size_t reserve_size,
                                      void* reserve) {
  if (hx != nullptr || dhy != nullptr || dhx != nullptr || cx != nullptr || dcx != nullptr) return kUnsupported;
  const Call call{handle,
                  *rnn,
                  lengths,
                  *x_shape,
                  *y_shape,
                  *h_shape,
                  {weight_bytes, weights},
                  {work_size, work},
                  {reserve_size, reserve}};
  if (!call.valid() || c_shape->sizes != h_shape->sizes || !holds(y, *y_shape) || !holds(dy, *y_shape) ||
      !holds(dx, *x_shape) || !call.holds_state(dcy)) {
    return kBad;
  }
  if (handle->stages[reserve]++ != 1)
    emulation::fault("cudnnRNNBackwardData_v8 does not follow a forward pass for training");
  call.submit(static_cast<float*>(dx), x_shape->floats(), /*fill=*/NAN, [=](const RnnMaths& maths, int slot) {
    maths.backward_data(static_cast<const float*>(y), static_cast<const float*>(dy), static_cast<const float*>(dcy),
                        static_cast<float*>(dx), slot);
  });
  return kOk;
}

cudnnStatus_t cudnnRNNBackwardWeights_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn, cudnnWgradMode_t mode,
                                         const int32_t* lengths, cudnnRNNDataDescriptor_t x_shape, const void* x,
                                         cudnnTensorDescriptor_t h_shape, const void* hx,
                                         cudnnRNNDataDescriptor_t y_shape, const void* y, size_t weight_bytes,
                                         void* gradients, size_t work_size, void* work, size_t reserve_size,
                                         void* reserve) {
  if (mode != CUDNN_WGRAD_MODE_ADD || hx != nullptr) return kUnsupported;
  const Call call{handle,
                  *rnn,
                  lengths,
                  *x_shape,
                  *y_shape,
                  *h_shape,
                  {weight_bytes, gradients},
                  {work_size, work},
                  {reserve_size, reserve}};
  if (!call.valid() || !holds(x, *x_shape) || !holds(y, *y_shape)) return kBad;
  if (handle->stages[reserve]++ != 2)
    emulation::fault("cudnnRNNBackwardWeights_v8 does not follow cudnnRNNBackwardData_v8");
  call.submit(nullptr, 0, 0, [=](const RnnMaths& maths, int slot) {
    maths.backward_weights(static_cast<const float*>(x), static_cast<const float*>(y), slot);
  });
  return kOk;
}
// NOLINTEND(*-identifier-naming, *-inconsistent-declaration-parameter-name)
