#pragma once

#include <string>
#include <vector>

#include "nmt/storage/safetensors.h"

namespace nmt {

class OptionTable;

struct ExportOptions {
  std::vector<std::string> models;
  std::string output;
  StoredType precision = StoredType::fp32;
};

void declare(OptionTable& table, ExportOptions& options);

// Writes the mean of the models' weights, with what translation needs and nothing of the run that trained them.
void export_model(const ExportOptions& options);

}  // namespace nmt
