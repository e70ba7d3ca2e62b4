#pragma once

#include <cstdint>
#include <vector>

namespace nmt {

// Decides which updates of several files make up each epoch, so that their pairs come in given proportions. An epoch is
// one pass over the file that runs out first. Each other file goes on in the next epoch from where it stopped.
class CorpusMix {
 public:
  struct File {
    int pairs = 0;
    int groups = 0;  // The files' groups are numbered in one run, file after file.
    double weight = 1;
  };

  CorpusMix() = default;
  CorpusMix(std::vector<File> files, std::uint64_t seed);

  [[nodiscard]] int updates() const;
  // Returns how many of that file's pairs an epoch has on average.
  [[nodiscard]] double epoch_pairs(int file) const;
  // Returns the groups of an epoch, file after file. They follow from the epoch's number, so resuming needs no state.
  [[nodiscard]] std::vector<int> groups_of(int epoch) const;

 private:
  std::vector<File> files_;
  std::vector<int> epoch_groups_;  // [files]
  std::uint64_t seed_ = 0;
};

}  // namespace nmt
