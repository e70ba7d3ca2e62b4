#pragma once

#include <cuda_runtime_api.h>

#include <vector>

#include "kernels/operations.h"
#include "kernels/update_step.h"

// Each function queues kernels on a stream. Those named as in Backend mean the same. nvcc compiles this folder as
// C++17, and the tests also compile it for the CPU.
namespace nmt::kernels::cuda {

// Fails if the module has no code for the device.
[[nodiscard]] cudaError_t try_empty_kernel(cudaStream_t stream);

void fill_zero(cudaStream_t stream, Matrix matrix);
void copy(cudaStream_t stream, Matrix source, Matrix output, Write write);
void blend(cudaStream_t stream, Matrix source, float share, Matrix output);
void gather_rows(cudaStream_t stream, Matrix source, Indices rows, Matrix output, Write write);
void add_row_groups(cudaStream_t stream, Matrix source, RowGroups groups, Matrix output);
void sum_rows(cudaStream_t stream, Matrix source, Matrix output, Write write);
void dropout(cudaStream_t stream, Matrix input, const Dropout& mask, Matrix output, Write write);
void tanh_forward(cudaStream_t stream, Matrix values);
void tanh_backward(cudaStream_t stream, Matrix output, Matrix gradient);

// Fills `output` with the source or its transpose, extended with zeros. Its columns are a multiple of 8.
void convert_to_bf16(cudaStream_t stream, Matrix source, Orientation orientation, Matrix output);

void lstm_forward(cudaStream_t stream, const LstmForward& cell);
void lstm_backward(cudaStream_t stream, const LstmBackward& cell);

void gru_forward(cudaStream_t stream, const GruForward& cell);
void gru_backward(cudaStream_t stream, const GruBackward& cell);

void attention_forward(cudaStream_t stream, const AttentionForward& attention);
void attention_backward(cudaStream_t stream, const AttentionBackward& attention);
void attention_spread(cudaStream_t stream, const AttentionSpread& spread);

struct RowLoss {
  float log_total;  // of the exponentials
  float log_prob;
  float objective;
};

// `logits` are without the bias. It fills `rows` and the loss's log_probs, and adds to `totals`.
void softmax_loss(cudaStream_t stream, const GeneratorLoss& loss, Matrix logits, RowLoss* rows, LossTotals* totals);
// Writes the bias's gradient too. `gradient` is `logits`, or a larger bf16 matrix that it extends with zeros.
void softmax_gradient(cudaStream_t stream, const GeneratorLoss& loss, Matrix logits, const RowLoss* rows,
                      Matrix gradient);
void mix_distributions(cudaStream_t stream, Matrix logits, Matrix bias, Matrix total, Write write);
void best_words(cudaStream_t stream, const BestWords& search);

// What stays on the device from step to step.
struct TrainingState {
  static constexpr int kMaxParameters = 1024;
  static constexpr int kMaxBlocks = 512;  // for each parameter

  LossTotals loss;
  UpdateCounters counters;
  UpdateStep step;
  // NOLINTBEGIN(*-c-arrays): kernels index them
  ParameterUpdate parameters[kMaxParameters];
  double squares[kMaxParameters * kMaxBlocks]{};
  // NOLINTEND(*-c-arrays)
};

// `state`, in device memory, already holds a copy of the parameters.
void update(cudaStream_t stream, const std::vector<ParameterUpdate>& parameters, const UpdateRule& rule,
            TrainingState* state);

}  // namespace nmt::kernels::cuda
