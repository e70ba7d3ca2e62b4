#pragma once

#include <string>

#include "nmt/base/option_table.h"

namespace nmt {

// Throws a UsageError with our names for them if these keys of a YAML file are OpenNMT-py's.
void refuse_opennmt_py(const Texts& keys, const std::string& path, const OptionTable& table);

}  // namespace nmt
