#pragma once

#include <cstdint>
#include <vector>

#include "kernels/matrix.h"

namespace nmt {

struct LayerState {
  kernels::Matrix hidden;  // [sentences, H]
  kernels::Matrix cell;    // [sentences, H]
};

// What the encoder hands to the decoder. The gradient that comes back has the same form.
struct Encoding {
  kernels::Matrix context;           // [source tokens, H], sentence after sentence
  std::vector<LayerState> state;     // after each sentence's last token, by layer
  std::vector<std::int32_t> starts;  // of each sentence in `context`, then the total
};

// Each place that applies dropout draws its own masks.
constexpr int kDecoderOutputSite = 0;
constexpr int encoder_site(int layer) { return 2 * layer + 1; }
constexpr int decoder_site(int layer) { return 2 * layer + 2; }

}  // namespace nmt
