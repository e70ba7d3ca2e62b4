#pragma once

#include "nmt/data/text_options.h"

namespace nmt {

struct PreprocessOptions : TextOptions {
  std::string save_data;
  int threads = 4;
  int report_every = 100'000;
  int seed = 3435;
  LogLevel log_level = LogLevel::info;
};

void declare(OptionTable& table, PreprocessOptions& options);
void check_options(const PreprocessOptions& options, const OptionTable& table);

// Writes the vocabularies and a DataFile. Its memory grows with the number of different words, and not with the text.
void preprocess(const PreprocessOptions& options, Log& log);

}  // namespace nmt
