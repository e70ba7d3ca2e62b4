#pragma once

#include <string>

#include "nmt/checkpoint/averaging.h"

// The model of docs/internals/model.md as two ONNX files, whose interface docs/guides/onnx.md has. An ensemble's
// members lie side by side in the columns of the memory and of the state.
namespace nmt {

[[nodiscard]] std::string onnx_encoder(const MeanModel& model);
[[nodiscard]] std::string onnx_decoder_step(const MeanModel& model);

}  // namespace nmt
