#pragma once

#include "kernels/matrix.h"
#include "kernels/sequence_layout.h"

namespace nmt::kernels {

struct LstmMatrices {
  Matrix input;           // [4H, I], gates in the order i, f, g, o
  Matrix recurrent;       // [4H, H]
  Matrix input_bias;      // [1, 4H]
  Matrix recurrent_bias;  // [1, 4H]
};

struct LstmPassPlan {
  LstmMatrices weights;
  LstmMatrices gradients;  // absent for inference
  int max_width = 0;
  int max_steps = 0;
  int max_rows = 0;
};

// Each has room for the largest batch. Padding must be zero in what is put in, and is undefined in what comes out.
struct LstmBuffers {
  Matrix input;      // [rows, I]
  Matrix output;     // [rows, H]
  Matrix last_cell;  // [width, H] after each slot's last token
};

// One LSTM layer over whole sequences, from a zero state. It owns its buffers, and so chooses their pitch.
class LstmPass {
 public:
  virtual ~LstmPass() = default;

  [[nodiscard]] virtual LstmBuffers values() const = 0;
  [[nodiscard]] virtual LstmBuffers gradients() const = 0;

  // From the input's values to the other two.
  virtual void forward(const SequenceLayout& layout) = 0;
  // From those two's gradients to the input's and the weights'. It may overwrite the input's values.
  virtual void backward(const SequenceLayout& layout, Write write) = 0;
};

}  // namespace nmt::kernels
