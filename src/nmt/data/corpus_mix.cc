#include "nmt/data/corpus_mix.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "nmt/data/shuffle.h"

namespace nmt {

std::vector<double> passes_in_epoch(const std::vector<CorpusMix::File>& files, Sampling sampling) {
  const auto pace = [](const CorpusMix::File& file) { return file.weight / file.pairs; };
  const double weights = std::transform_reduce(files.begin(), files.end(), 0.0, std::plus{},
                                               [](const CorpusMix::File& file) { return file.weight; });
  // A file of this pace is passed over once in an epoch.
  const double one_pass =
      sampling.pairs > 0 ? weights / sampling.pairs : sampling.stored_epochs * pace(std::ranges::max(files, {}, pace));
  std::vector<double> passes;
  for (const CorpusMix::File& file : files) passes.push_back(pace(file) / one_pass);
  return passes;
}

CorpusMix::CorpusMix(std::vector<File> files, std::uint64_t seed, Sampling sampling)
    : files_(std::move(files)), seed_(seed), sampling_(sampling) {
  const std::vector<double> passes = passes_in_epoch(files_, sampling);
  for (std::size_t i = 0; i < files_.size(); ++i)
    epoch_groups_.push_back(std::max(static_cast<int>(std::lround(files_[i].groups * passes[i])), 1));
}

std::vector<int> CorpusMix::pass(std::size_t file, std::uint64_t number) const {
  const int groups = files_[file].groups;
  const std::uint64_t key = kernels::hash_counters({seed_, file});
  std::vector<int> order(groups);
  std::iota(order.begin(), order.end(), 0);
  if (sampling_.pairs == 0) {
    if (epoch_groups_[file] < groups) shuffle_items(order, key, number);
  } else if (sampling_.type == SampleType::uniform) {
    for (int& group : order)
      group = static_cast<int>(kernels::hash_counters({key, number, static_cast<std::uint64_t>(group)}) % groups);
  } else {
    // The groups are in order of length, so a stride through them gives an epoch all lengths. It need not be whole.
    std::ranges::stable_sort(order, {}, [&](std::int64_t group) { return group * epoch_groups_[file] % groups; });
  }
  return order;
}

int CorpusMix::updates() const { return std::reduce(epoch_groups_.begin(), epoch_groups_.end()); }

double CorpusMix::epoch_pairs(int file) const {
  return static_cast<double>(files_[file].pairs) * epoch_groups_[file] / files_[file].groups;
}

double CorpusMix::share(int file) const {
  double all = 0;
  for (int other = 0; other < std::ssize(files_); ++other) all += epoch_pairs(other);
  return epoch_pairs(file) / all;
}

std::vector<int> CorpusMix::groups_of(int epoch) const {
  std::vector<int> chosen;
  int first_group = 0;
  for (std::size_t index = 0; index < files_.size(); ++index) {
    const int groups = files_[index].groups;
    const std::int64_t count = epoch_groups_[index];
    std::vector<int> order;
    for (std::int64_t place = (epoch - 1) * count; place < epoch * count; ++place) {
      if (order.empty() || place % groups == 0) order = pass(index, place / groups);
      chosen.push_back(first_group + order[place % groups]);
    }
    first_group += groups;
  }
  return chosen;
}

}  // namespace nmt
