#include "kernels/cuda/cudnn_rnn.h"

#include <cudnn.h>

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/shared_library.h"

namespace nmt::kernels::cuda {
namespace {

// NOLINTBEGIN(*-identifier-naming): the library's names
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnCreate);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnCreateDropoutDescriptor);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnCreateRNNDataDescriptor);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnCreateRNNDescriptor);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnCreateTensorDescriptor);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnDestroy);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnDestroyDropoutDescriptor);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnDestroyRNNDataDescriptor);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnDestroyRNNDescriptor);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnDestroyTensorDescriptor);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnGetErrorString);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnGetLastErrorString);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnGetRNNTempSpaceSizes);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnGetRNNWeightParams);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnGetRNNWeightSpaceSize);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnGetVersion);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnRNNBackwardData_v8);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnRNNBackwardWeights_v8);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnRNNForward);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnSetDropoutDescriptor);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnSetRNNDataDescriptor);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnSetRNNDescriptor_v8);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnSetStream);
NMT_IMPORT(NMT_CUDNN_LIBRARY, cudnnSetTensorNdDescriptor);
// NOLINTEND(*-identifier-naming)

void check_cudnn(cudnnStatus_t status, const char* action) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::array<char, 512> reason{};
  cudnnGetLastErrorString(reason.data(), reason.size());
  throw std::runtime_error(std::string("cuDNN could not ") + action + ": " + cudnnGetErrorString(status) + " " +
                           reason.data());
}

template <typename Handle, auto Create, auto Destroy>
class Created {
 public:
  Created() {
    Handle handle = nullptr;
    check_cudnn(Create(&handle), "start");
    handle_.reset(handle);
  }

  operator Handle() const { return handle_.get(); }

 private:
  Owned<Handle, Destroy> handle_;
};

using Library = Created<cudnnHandle_t, cudnnCreate, cudnnDestroy>;
using DropoutDescriptor =
    Created<cudnnDropoutDescriptor_t, cudnnCreateDropoutDescriptor, cudnnDestroyDropoutDescriptor>;
using RnnDescriptor = Created<cudnnRNNDescriptor_t, cudnnCreateRNNDescriptor, cudnnDestroyRNNDescriptor>;
using DataDescriptor = Created<cudnnRNNDataDescriptor_t, cudnnCreateRNNDataDescriptor, cudnnDestroyRNNDataDescriptor>;
using TensorDescriptor = Created<cudnnTensorDescriptor_t, cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor>;

// All cuDNN layers share one session.
struct Session {
  Session(Gpu& device, Precision precision)
      : gpu(device),
        // The data stay fp32 in every precision. The default mode lets GEMMs use tf32.
        math(precision == Precision::fp32 ? CUDNN_FMA_MATH : CUDNN_DEFAULT_MATH),
        work_space(device) {
    check_cudnn(cudnnSetStream(library, gpu.stream()), "take the stream");
    check_cudnn(cudnnSetDropoutDescriptor(no_dropout, library, 0, nullptr, 0, 0), "describe dropout");
  }

  Gpu& gpu;
  cudnnMathType_t math;
  Library library;
  DropoutDescriptor no_dropout;
  DeviceBuffer work_space;
};

class CudnnRnn final : public RnnPass {
 public:
  CudnnRnn(std::shared_ptr<Session> session, const RnnPassPlan& plan)
      : session_(std::move(session)),
        gpu_(session_->gpu),
        training_(plan.gradients.input.present()),
        inputs_(plan.weights.input.cols),
        size_(plan.weights.recurrent.cols),
        gates_(gate_count(plan.cell)) {
    check_cudnn(cudnnSetRNNDescriptor_v8(
                    rnn_, CUDNN_RNN_ALGO_STANDARD, plan.cell == CellType::lstm ? CUDNN_LSTM : CUDNN_GRU,
                    CUDNN_RNN_DOUBLE_BIAS, CUDNN_UNIDIRECTIONAL, CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
                    session_->math, inputs_, size_,
                    /*projSize=*/size_, /*numLayers=*/1, session_->no_dropout, CUDNN_RNN_PADDED_IO_ENABLED),
                "describe the layer");
    check_cudnn(cudnnGetRNNWeightSpaceSize(session_->library, rnn_, &weight_bytes_), "size the weights");
    const auto buffers = [&] {
      return RnnBuffers{dense(plan.max_rows, inputs_), dense(plan.max_rows, size_),
                        has_cell_state(plan.cell) ? dense(plan.max_width, size_) : Matrix{}};
    };
    values_ = buffers();
    weights_ = lay_out_weights(plan.weights);
    if (training_) {
      gradients_ = buffers();
      weight_gradients_ = lay_out_weights(plan.gradients);
    }
    lengths_.reserve(plan.max_width * sizeof(std::int32_t));

    // cuDNN's needs do not always grow with the batch, so try every length, with a full and with a ragged batch.
    for (int steps = 1; steps <= plan.max_steps; ++steps) {
      std::vector<std::int32_t> lengths(std::min(plan.max_width, plan.max_rows / steps), steps);
      describe_batch(lengths);
      lengths.back() = 1;
      describe_batch(lengths);
    }
  }

  ~CudnnRnn() override { gpu_.select(); }  // The members' handles are destroyed next.

  [[nodiscard]] RnnBuffers values() const override { return values_; }
  [[nodiscard]] RnnBuffers gradients() const override { return gradients_; }

  void prepare(const SequenceLayout& layout) override {
    // A spare slot reads zeros and its output's gradient is zero, so it changes nothing. It runs for every step, which
    // keeps a batch of equal lengths off cuDNN's slower path for ragged ones.
    std::vector<std::int32_t> lengths(layout.width(), layout.steps());
    for (int sentence = 0; sentence < layout.sentences(); ++sentence)
      lengths[layout.slot(sentence)] = layout.length(sentence);
    describe_batch(lengths);
    gpu_.upload(lengths.data(), lengths_.data(), lengths.size() * sizeof(std::int32_t));
  }

  void forward(const SequenceLayout& /*layout*/) override {
    std::vector<RowMove> copies;
    for (const Piece& piece : weights_.pieces) copies.push_back({.source = piece.ours, .output = piece.theirs});
    move_rows(gpu_.queue(), copies);

    const DeviceBuffer& work = session_->work_space;
    check_cudnn(cudnnRNNForward(session_->library, rnn_, mode(), lengths_.data<std::int32_t>(), input_shape_,
                                values_.input.data, output_shape_, values_.output.data, state_shape_, /*hx=*/nullptr,
                                /*hy=*/nullptr, state_shape_,
                                /*cx=*/nullptr, values_.last_cell.data, weight_bytes_, weights_.space.data,
                                work.bytes(), work.data(), reserve_space_.bytes(), reserve_space_.data()),
                "run the layer");
  }

  void backward(const SequenceLayout& /*layout*/, Write write) override {
    const DeviceBuffer& work = session_->work_space;
    move_rows(gpu_.queue(), {{.output = weight_gradients_.space}});  // cuDNN can only add to the gradient.
    check_cudnn(cudnnRNNBackwardData_v8(
                    session_->library, rnn_, lengths_.data<std::int32_t>(), output_shape_, values_.output.data,
                    gradients_.output.data, input_shape_, gradients_.input.data, state_shape_, /*hx=*/nullptr,
                    /*dhy=*/nullptr, /*dhx=*/nullptr, state_shape_, /*cx=*/nullptr, gradients_.last_cell.data,
                    /*dcx=*/nullptr, weight_bytes_, weights_.space.data, work.bytes(), work.data(),
                    reserve_space_.bytes(), reserve_space_.data()),
                "find the input's gradient");
    check_cudnn(
        cudnnRNNBackwardWeights_v8(session_->library, rnn_, CUDNN_WGRAD_MODE_ADD, lengths_.data<std::int32_t>(),
                                   input_shape_, values_.input.data, state_shape_, /*hx=*/nullptr, output_shape_,
                                   values_.output.data, weight_bytes_, weight_gradients_.space.data, work.bytes(),
                                   work.data(), reserve_space_.bytes(), reserve_space_.data()),
        "find the weights' gradient");
    std::vector<RowMove> copies;
    for (const Piece& piece : weight_gradients_.pieces) copies.push_back({piece.theirs, {}, piece.ours, write});
    move_rows(gpu_.queue(), copies);
  }

 private:
  // A piece is a block of weights that lies both in our matrices and in cuDNN's weight space.
  struct Piece {
    Matrix ours;
    Matrix theirs;
  };

  struct WeightSpace {
    Matrix space;
    std::vector<Piece> pieces;
  };

  [[nodiscard]] cudnnForwardMode_t mode() const {
    return training_ ? CUDNN_FWD_MODE_TRAINING : CUDNN_FWD_MODE_INFERENCE;
  }

  Matrix dense(int rows, int cols) { return memory_.emplace_back(gpu_).matrix(rows, cols); }

  // Asks where each gate goes. cuDNN's gates are in our order, so where they lie in a row they move as one piece.
  WeightSpace lay_out_weights(const RnnMatrices& ours) {
    WeightSpace result{dense(1, static_cast<int>(weight_bytes_ / sizeof(float)))};
    move_rows(gpu_.queue(), {{.output = result.space}});
    const auto add = [&](Matrix whole, const std::array<void*, 4>& gates) {
      const auto at = [&](int gate, int rows) {
        return Matrix::over(static_cast<float*>(gates[gate]), rows, whole.cols);
      };
      const int rows = whole.rows / gates_;
      bool in_a_row = true;
      for (int gate = 1; gate < gates_; ++gate) in_a_row = in_a_row && gates[gate] == at(gate - 1, rows).row(rows);
      if (in_a_row) return result.pieces.push_back({whole, at(0, whole.rows)});
      for (int gate = 0; gate < gates_; ++gate)
        result.pieces.push_back({whole.row_range(gate * rows, rows), at(gate, rows)});
    };
    const TensorDescriptor matrix_shape;
    const TensorDescriptor bias_shape;
    for (const bool recurrent : {false, true}) {
      std::array<void*, 4> matrices{};
      std::array<void*, 4> biases{};
      for (int gate = 0; gate < gates_; ++gate) {
        const int id = (recurrent ? gates_ : 0) + gate;
        check_cudnn(
            cudnnGetRNNWeightParams(session_->library, rnn_, /*pseudoLayer=*/0, weight_bytes_, result.space.data, id,
                                    matrix_shape, &matrices[gate], bias_shape, &biases[gate]),
            "locate a weight");
      }
      add(recurrent ? ours.recurrent : ours.input, matrices);
      add(Matrix::over((recurrent ? ours.recurrent_bias : ours.input_bias).row(0), gates_, size_), biases);
    }
    return result;
  }

  void describe_batch(const std::vector<std::int32_t>& lengths) {
    gpu_.select();
    const auto width = static_cast<int>(lengths.size());
    float fill = 0;
    for (const auto& [shape, size] : {std::pair(&input_shape_, inputs_), std::pair(&output_shape_, size_)}) {
      check_cudnn(cudnnSetRNNDataDescriptor(*shape, CUDNN_DATA_FLOAT, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED,
                                            std::ranges::max(lengths), width, size, lengths.data(), &fill),
                  "describe the batch");
    }
    const std::array sizes{1, width, size_};
    const std::array strides{width * size_, size_, 1};
    check_cudnn(cudnnSetTensorNdDescriptor(state_shape_, CUDNN_DATA_FLOAT, 3, sizes.data(), strides.data()),
                "describe the state");

    std::size_t work_bytes = 0;
    std::size_t reserve_bytes = 0;
    check_cudnn(cudnnGetRNNTempSpaceSizes(session_->library, rnn_, mode(), input_shape_, &work_bytes, &reserve_bytes),
                "size its memory");
    const auto ensure = [](DeviceBuffer& buffer, std::size_t bytes) {
      if (bytes > buffer.bytes()) buffer.reserve(bytes + bytes / 4);
    };
    ensure(session_->work_space, work_bytes);
    ensure(reserve_space_, reserve_bytes);
  }

  std::shared_ptr<Session> session_;
  Gpu& gpu_;
  bool training_;
  int inputs_;
  int size_;
  int gates_;
  RnnDescriptor rnn_;
  DataDescriptor input_shape_;
  DataDescriptor output_shape_;
  TensorDescriptor state_shape_;
  std::size_t weight_bytes_ = 0;
  std::deque<DeviceBuffer> memory_;
  DeviceBuffer lengths_{gpu_};
  DeviceBuffer reserve_space_{gpu_};  // The forward pass leaves its activations here for the backward pass.
  RnnBuffers values_;
  RnnBuffers gradients_;
  WeightSpace weights_;
  WeightSpace weight_gradients_;
};

}  // namespace

std::string cudnn_version() { return dotted_version(cudnnGetVersion()); }

RnnFactory open_cudnn(Gpu& gpu, Precision precision) {
  const auto session = std::make_shared<Session>(gpu, precision);
  return [session](const RnnPassPlan& plan) { return std::make_unique<CudnnRnn>(session, plan); };
}

}  // namespace nmt::kernels::cuda
