#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "nmt/train/training_data.h"

namespace nmt {

// Flags that could be added to a run to make it faster.
struct SpeedUpFlags {
  // Changes of different levers can be combined. The device, the precision and the library are one lever, since what is
  // best for each depends on the others.
  enum class Lever : std::uint8_t { arithmetic, threads, batches, softmax, several };
  enum class Effect : std::uint8_t { none, rounding, model };

  std::vector<std::pair<std::string, std::string>> flags;
  Lever lever = Lever::arithmetic;
  Effect effect = Effect::none;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] TrainOptions applied_to(const TrainOptions& options) const;
};

// Lists the changes that apply to a run on a back end with these facts. The log is told if there is no GPU to try.
// `chose_precision` is as in TrainingJob.
[[nodiscard]] std::vector<SpeedUpFlags> speed_ups_for(const TrainOptions& options, const TrainingData& data,
                                                      const kernels::DeviceFacts& facts, bool chose_precision,
                                                      Log& log);

// Joins the first change of each lever, from a list with the best first.
[[nodiscard]] SpeedUpFlags combine(const std::vector<SpeedUpFlags>& changes, const TrainOptions& options);

}  // namespace nmt
