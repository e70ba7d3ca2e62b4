#pragma once

#include <cuda_runtime_api.h>

#include <vector>

#include "kernels/gpu/arithmetic.h"
#include "kernels/gpu/uploader.h"
#include "kernels/operations.h"
#include "kernels/update_step.h"

// Each function queues kernels on a stream, and means what Backend's function of the same name does. nvcc compiles this
// folder as C++17, and the tests also compile it for the CPU.
namespace nmt::kernels::cuda {

using gpu::RowStatistics;
using gpu::UploadPiece;

// Fails if the module has no code for the device.
[[nodiscard]] cudaError_t try_empty_kernel(cudaStream_t stream);

// Both arrays are in device memory.
void scatter_upload(cudaStream_t stream, const std::int32_t* words, const UploadPiece* pieces, int count);

void move_rows(cudaStream_t stream, const std::vector<RowMove>& moves);
void lerp(cudaStream_t stream, Matrix source, float weight, Matrix output);
void scatter_add(cudaStream_t stream, Matrix source, RowGroups groups, Matrix output);
void sum_rows(cudaStream_t stream, Matrix source, Matrix output, Write write);
void dropout(cudaStream_t stream, Matrix input, const Dropout& dropout, Matrix output, Write write);
void tanh_forward(cudaStream_t stream, Matrix values);
void tanh_backward(cudaStream_t stream, Matrix output, Matrix gradient);

// Fills `output`, an aligned bf16 matrix of whole float4s, with the source extended by zeros.
void convert_to_bf16(cudaStream_t stream, Matrix source, Matrix output);
// Fills the matrix with values in [-1, 1) that look random.
void fill_with_noise(cudaStream_t stream, Matrix matrix);

void lstm_forward(cudaStream_t stream, const LstmForward& cell);
void lstm_backward(cudaStream_t stream, const LstmBackward& cell);

void gru_forward(cudaStream_t stream, const GruForward& cell);
void gru_backward(cudaStream_t stream, const GruBackward& cell);

// These two leave out the GEMM with `state_weight`. Forward, `activation` must already hold its result.
void attention_forward(cudaStream_t stream, const AttentionForward& attention);
void attention_backward(cudaStream_t stream, const AttentionBackward& attention);

void attention_backward_memory(cudaStream_t stream, const AttentionMemoryBackward& pass);

// `logits` are without the bias.
void measure_rows(cudaStream_t stream, const GeneratorLoss& loss, Matrix logits, RowStatistics* rows);
// Fills the loss's log_probs, and adds to `totals`.
void add_losses(cudaStream_t stream, const GeneratorLoss& loss, const RowStatistics* rows, LossTotals* totals);
// Writes the bias's gradient too. `gradient` is `logits`, or a wider bf16 matrix that it extends with zeros.
void softmax_gradient(cudaStream_t stream, const GeneratorLoss& loss, Matrix logits, const RowStatistics* rows,
                      Matrix gradient);
void ensemble_log_softmax(cudaStream_t stream, Matrix logits, Matrix bias, Matrix total, Write write);
void log_softmax_top_k(cudaStream_t stream, const TopK& search);

// A parameter, or a range of its columns that GEMMs read as one weight.
struct UpdateEntry {
  ParameterUpdate parameter;
  Matrix copy;  // The weight's bf16 copy is absent in fp32.
  bool aligned = false;
};

[[nodiscard]] UpdateEntry update_entry(const ParameterUpdate& parameter, Matrix copy);

// This state stays on the device from update to update.
struct DeviceUpdateState {
  static constexpr int kMaxEntries = 1040;
  static constexpr int kMaxBlocks = 512;  // The limit applies to each entry.

  LossTotals loss;
  UpdateCounters counters;
  UpdateStep step;
  // NOLINTBEGIN(*-c-arrays): kernels index them
  UpdateEntry entries[kMaxEntries];
  double squares[kMaxEntries * kMaxBlocks]{};
  // NOLINTEND(*-c-arrays)
};

// For both, `state`, in device memory, already holds a copy of the entries. The first returns how many of its
// `squares` it fills with partial sums.
int sum_squares(cudaStream_t stream, const std::vector<UpdateEntry>& entries, DeviceUpdateState* state);
void update(cudaStream_t stream, const std::vector<UpdateEntry>& entries, const UpdateRule& rule,
            DeviceUpdateState* state);

}  // namespace nmt::kernels::cuda
