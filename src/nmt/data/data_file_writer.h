#pragma once

#include <functional>
#include <optional>
#include <string>
#include "nmt/data/text_options.h"

namespace nmt {

struct PreprocessOptions : TextOptions {
  std::string save_data;
  int threads = 4;
  int seed = 3435;

  [[nodiscard]] std::string data_path() const { return save_data + "-train.nmt"; }
};

// How far the preprocessing of the training or the validation corpus has come.
struct PreprocessProgress {
  enum class Phase : std::uint8_t { reading, writing, done };

  Phase phase = Phase::reading;
  std::int64_t pairs = 0;
  std::optional<double> fraction_read;  // A pipe's length is unknown.
};
using PreprocessCallback = std::function<void(const PreprocessProgress&)>;

// Writes the vocabularies and a DataFile. Its memory grows with the number of different words, and not with the text.
void preprocess(const PreprocessOptions& options, Log& log, const PreprocessCallback& on_progress);

}  // namespace nmt
