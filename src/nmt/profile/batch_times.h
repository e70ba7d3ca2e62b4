#pragma once

#include <vector>

#include "nmt/profile/record.h"

namespace nmt {

// Keeps the times of a run's batches in bounded memory, to tell how steady the machine was. A batch's pace is its time
// over the time that its shape would lead one to expect.
class BatchTimes {
 public:
  void add(const BatchShape& shape, double seconds);
  // Sets the epoch's spread and noise, if there were three batches or more.
  void describe(EpochProfile& epoch) const;

 private:
  // A long run's neighbouring batches share a sample.
  struct Sample {
    double batches = 0;
    double source_tokens = 0;
    double target_tokens = 0;
    double steps = 0;
    double seconds = 0;

    void add(const Sample& other);
  };

  [[nodiscard]] std::vector<double> expected_seconds(std::size_t sizes) const;

  std::vector<Sample> samples_;
  double batches_per_sample_ = 1;
};

}  // namespace nmt
