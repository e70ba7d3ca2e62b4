#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "kernels/backend.h"
#include "nmt/log.h"

namespace nmt {

class OptionTable;

enum class BackendKind : std::uint8_t { cpu, reference };

// Where and how any of the programs computes.
struct RuntimeOptions {
  kernels::Precision precision = kernels::Precision::automatic;
  BackendKind backend = BackendKind::cpu;
  int threads = 0;
  LogLevel log_level = LogLevel::info;
};

void declare(OptionTable& table, RuntimeOptions& options);

[[nodiscard]] std::unique_ptr<kernels::Backend> open_backend(const RuntimeOptions& options, Log& log);

// A line for each back end that can run here.
[[nodiscard]] std::string describe_backends();

}  // namespace nmt
