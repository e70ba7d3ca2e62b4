#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nmt/base/option_table.h"

namespace nmt {

enum class BenchTask : std::uint8_t { train, translate };

struct BenchOptions {
  BenchTask task = BenchTask::train;
  std::string output;
  std::string base_config;
  std::string source;
  std::string target;
  std::string model;
  int synthetic_pairs = 20000;
  int sentences = 300;
  int steps = 20;
  int repeats = 3;
  bool warm_up = true;
  bool dry_run = false;

  // The grid's axes. An empty one leaves the choice to the program that is timed.
  Texts network;
  std::vector<int> vocab_size;
  std::vector<int> sampled_softmax;
  std::vector<int> gpuid;
  Texts cudnn;
  Texts precision;
  Texts gemm;
  Texts blas_library;
  std::vector<int> threads;
  std::vector<int> batch_size;
  Texts sweep;  // Each is FLAG=VALUE, with commas between several values.
};

void declare(OptionTable& table, BenchOptions& options);
void check_options(const BenchOptions& options, const OptionTable& table);

}  // namespace nmt
