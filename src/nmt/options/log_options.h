#pragma once

#include <string>

#include "nmt/base/log.h"

namespace nmt {

class OptionTable;

struct LogOptions {
  LogLevel level = LogLevel::info;
  std::string file;
  std::string tag;
};

void declare(OptionTable& table, LogOptions& options);

}  // namespace nmt
