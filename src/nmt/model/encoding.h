#pragma once

#include <cstdint>
#include <vector>

#include "kernels/matrix.h"
#include "nmt/model/model_options.h"

namespace nmt {

// The encoder hands this to the decoder. The gradient that comes back has the same form.
struct Encoding {
  kernels::Matrix output;            // [source tokens, H], sentence after sentence
  kernels::Matrix state;             // [sentences, layers * state size] after each sentence's last token
  std::vector<std::int32_t> starts;  // Each sentence starts there in `output`, and the last entry is the total.
};

// These return one layer's columns of a state. Only an LSTM has a cell.
inline kernels::Matrix cell_of(kernels::Matrix state, const ModelOptions& options, int layer) {
  return state.columns(layer * options.state_size(), options.rnn_size);
}
inline kernels::Matrix hidden_of(kernels::Matrix state, const ModelOptions& options, int layer) {
  return state.columns((layer + 1) * options.state_size() - options.rnn_size, options.rnn_size);
}

// Each place that applies dropout draws its own masks.
constexpr int kDecoderOutputDropout = 0;
constexpr int kFeedDropout = 500;
constexpr int encoder_dropout(int layer, int stack) { return 2 * layer + 1 + 1000 * stack; }
constexpr int decoder_dropout(int layer) { return 2 * layer + 2; }
constexpr int recurrent_dropout(int input_id) { return input_id + 2000; }

}  // namespace nmt
