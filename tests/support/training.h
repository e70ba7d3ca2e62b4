#pragma once

#include <fmt/format.h>

#include <array>
#include <string>

#include "nmt/job/train.h"
#include "support/files.h"

namespace nmt::test {

// A corpus of 64 pairs in 4 batches. Its targets spell their sources' three digits in English, in reverse.
class WithCorpus : public WithFiles {
 protected:
  WithCorpus() {
    constexpr std::array kNames{"zero", "one", "two", "three"};
    std::string source;
    std::string target;
    for (int i = 0; i < 64; ++i) {
      source += fmt::format("{} {} {}\n", i / 16, i / 4 % 4, i % 4);
      target += fmt::format("{} {} {}\n", kNames.at(i % 4), kNames.at(i / 4 % 4), kNames.at(i / 16));
    }
    write("source", source);
    write("target", target);
  }

  [[nodiscard]] TrainOptions small_run(std::string_view prefix = "model") const {
    TrainOptions options;
    options.train.source = options.valid.source = {path("source")};
    options.train.target = options.valid.target = {path("target")};
    options.save_model = path(prefix);
    options.model.layers = 1;
    options.model.rnn_size = options.model.word_vec_size = 16;
    options.batches.max_batch_size = 16;
    options.optim = kernels::UpdateMethod::adam;
    options.end_epoch = 2;
    options.device.threads = 1;
    options.device.precision = kernels::Precision::fp32;
    return options;
  }

  TrainingResult run(const TrainOptions& options, const Observers& observers = {}) {
    StopToken stop;
    return train(options, sink(), observers, stop);
  }
};

}  // namespace nmt::test
