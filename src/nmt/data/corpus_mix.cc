#include "nmt/data/corpus_mix.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "nmt/data/shuffle.h"

namespace nmt {

CorpusMix::CorpusMix(std::vector<File> files, std::uint64_t seed) : files_(std::move(files)), seed_(seed) {
  const auto pace = [](const File& file) { return file.weight / file.pairs; };
  const double fastest = pace(std::ranges::max(files_, {}, pace));
  for (const File& file : files_)
    epoch_groups_.push_back(std::max(static_cast<int>(std::lround(file.groups * (pace(file) / fastest))), 1));
}

int CorpusMix::updates() const { return std::reduce(epoch_groups_.begin(), epoch_groups_.end()); }

double CorpusMix::epoch_pairs(int file) const {
  return static_cast<double>(files_[file].pairs) * epoch_groups_[file] / files_[file].groups;
}

std::vector<int> CorpusMix::groups_of(int epoch) const {
  std::vector<int> chosen;
  int first_group = 0;
  for (std::size_t index = 0; index < files_.size(); ++index) {
    const int groups = files_[index].groups;
    const std::int64_t count = epoch_groups_[index];
    // The file is an endless stream of passes, each in an order of its own.
    std::vector<int> pass;
    for (std::int64_t place = (epoch - 1) * count; place < epoch * count; ++place) {
      if (pass.empty() || place % groups == 0) {
        pass.resize(groups);
        std::iota(pass.begin(), pass.end(), first_group);
        if (count < groups) shuffle_items(pass, kernels::hash_counters({seed_, index}), place / groups);
      }
      chosen.push_back(pass[place % groups]);
    }
    first_group += groups;
  }
  return chosen;
}

}  // namespace nmt
