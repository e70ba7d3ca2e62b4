#pragma once

#include <cstdint>
#include <vector>

#include "kernels/matrix.h"
#include "kernels/sequence_layout.h"

namespace nmt::kernels {

enum class CellType : std::uint8_t { lstm, gru };

// An LSTM's gates are in the order i, f, g, o, and a GRU's in the order r, u, n.
constexpr int gate_count(CellType cell) { return cell == CellType::lstm ? 4 : 3; }
// An LSTM carries a cell state from step to step, beside the hidden state.
constexpr bool has_cell_state(CellType cell) { return cell == CellType::lstm; }

// One layer's weights, or their gradients, for G gates, I inputs and H units.
struct RnnMatrices {
  Matrix input;           // [GH, I]
  Matrix recurrent;       // [GH, H]
  Matrix input_bias;      // [1, GH]
  Matrix recurrent_bias;  // [1, GH]
};

struct RnnPassPlan {
  CellType cell = CellType::lstm;
  RnnMatrices weights;
  RnnMatrices gradients;  // Inference has no gradients.
  int max_width = 0;
  int max_steps = 0;
  int max_rows = 0;
};

// Each buffer has room for the largest batch. Padding must be zero in what is put in, and is undefined in what comes
// out.
struct RnnBuffers {
  Matrix input;      // [rows, I]
  Matrix output;     // [rows, H]
  Matrix last_cell;  // [width, H] after each slot's last token; absent in a GRU
};

// One recurrent layer over whole sequences, from a zero state. It owns its buffers, and so chooses their pitch.
class RnnPass {
 public:
  virtual ~RnnPass() = default;

  [[nodiscard]] virtual RnnBuffers values() const = 0;
  [[nodiscard]] virtual RnnBuffers gradients() const = 0;

  // Uploads what both passes need to know of the batch.
  virtual void prepare(const SequenceLayout& layout) = 0;
  // A first layer may be told each row's word, or nothing if the word does not decide the input. It may then put the
  // sum of a word's input gradients in any one of that word's rows, and zero in the others.
  virtual void prepare_words(const std::vector<std::int32_t>& /*words*/) {}
  // Computes the output and the last cell from the input.
  virtual void forward(const SequenceLayout& layout) = 0;
  // Computes the gradients of the input and the weights from those of the output and the last cell. It may overwrite
  // the input's values.
  virtual void backward(const SequenceLayout& layout, Write write) = 0;
};

}  // namespace nmt::kernels
