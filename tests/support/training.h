#pragma once

#include <fmt/format.h>

#include <array>
#include <map>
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

  // Flags go by name, with one value each. An empty value clears a list.
  using Flags = std::map<std::string, std::string>;

  [[nodiscard]] Flags small_run(Flags changed = {}) const {
    changed.merge(Flags{{"train_src", path("source")},
                        {"train_tgt", path("target")},
                        {"valid_src", path("source")},
                        {"valid_tgt", path("target")},
                        {"save_model", path("model")},
                        {"layers", "1"},
                        {"rnn_size", "16"},
                        {"word_vec_size", "16"},
                        {"max_batch_size", "16"},
                        {"optim", "adam"},
                        {"end_epoch", "2"},
                        {"threads", "1"},
                        {"precision", "fp32"}});
    return changed;
  }

  TrainingResult run(const Flags& given, const Observers& observers, StopToken& stop) {
    TrainFlags flags;
    for (const auto& [name, value] : given) flags.table.give(name, {value});
    Ranks alone;
    return train(prepare_job(flags, {}, alone), alone, sink(), observers, stop);
  }
  TrainingResult run(const Flags& given, const Observers& observers = {}) {
    StopToken stop;
    return run(given, observers, stop);
  }
};

}  // namespace nmt::test
