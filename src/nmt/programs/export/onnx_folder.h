#pragma once

#include <string>
#include <vector>

#include "nmt/base/option_table.h"
#include "nmt/checkpoint/averaging.h"

namespace nmt {

// Lists the files that `write_onnx_folder` may write, each as it follows the folder's name.
[[nodiscard]] std::vector<Output> onnx_outputs();

// Writes all that translate.py needs, and that script. It throws, before it writes anything, for a model that ONNX or
// the script cannot run.
void write_onnx_folder(const MeanModel& model, const std::string& folder, Log& log);

}  // namespace nmt
