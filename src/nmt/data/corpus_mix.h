#pragma once

#include <cstdint>
#include <vector>

namespace nmt {

enum class SampleType : std::uint8_t { uniform, partition };

struct Sampling {
  int pairs = 0;  // Unless 0, an epoch has about this many.
  SampleType type = SampleType::uniform;
  double stored_epochs = 1;  // See PairStore::epochs.
};

// Decides which updates of several files make up each epoch, so that their pairs come in given proportions. Unless it
// is a sample, an epoch is one pass over the file that runs out first. Each other file goes on in the next epoch from
// where it stopped.
class CorpusMix {
 public:
  struct File {
    int pairs = 0;
    int groups = 0;  // The files' groups are numbered in one run, file after file.
    double weight = 1;
  };

  CorpusMix() = default;
  CorpusMix(std::vector<File> files, std::uint64_t seed, Sampling sampling = {});

  [[nodiscard]] int updates() const;
  // Returns how many of that file's pairs an epoch has on average.
  [[nodiscard]] double epoch_pairs(int file) const;
  // Returns that file's part of an epoch's pairs.
  [[nodiscard]] double share(int file) const;
  // Returns the groups of an epoch, file after file. They follow from the epoch's number, so resuming needs no state.
  [[nodiscard]] std::vector<int> groups_of(int epoch) const;

 private:
  // Each file is an endless stream of passes, which are as long as the file. This returns one, in the file's own
  // numbers.
  [[nodiscard]] std::vector<int> pass(std::size_t file, std::uint64_t number) const;

  std::vector<File> files_;
  std::vector<int> epoch_groups_;  // [files]
  std::uint64_t seed_ = 0;
  Sampling sampling_;
};

// Returns how often an epoch passes over each file, before that is rounded to whole updates.
[[nodiscard]] std::vector<double> passes_in_epoch(const std::vector<CorpusMix::File>& files, Sampling sampling);

}  // namespace nmt
