#pragma once

#include <optional>
#include <string>
#include <string_view>
#include "nmt/base/numbers.h"

namespace nmt {

// A run's checkpoints are named PREFIX_SUFFIX.safetensors, with one of these two suffixes or with an epoch's own.
constexpr std::string_view kLatestSuffix = "checkpoint";
constexpr std::string_view kBestSuffix = "best";
constexpr std::string_view kEpochSuffixStart = "epoch";
constexpr std::string_view kCheckpointExtension = ".safetensors";
constexpr std::string_view kLockSuffix = "_lock";

inline std::string epoch_suffix(int epoch, std::optional<double> score) {
  return fmt::format("{}{}{}", kEpochSuffixStart, epoch, score ? '_' + format_score(*score) : "");
}

inline std::string checkpoint_path(const std::string& prefix, std::string_view suffix) {
  return fmt::format("{}_{}{}", prefix, suffix, kCheckpointExtension);
}

// The further stages of a run are runs of their own, under these prefixes. Member 0 is the run itself.
inline std::string member_prefix(const std::string& prefix, int member) {
  return member == 0 ? prefix : fmt::format("{}_member{}", prefix, member + 1);
}
inline std::string reverse_prefix(const std::string& prefix) { return prefix + "_reverse"; }

// The sentences of the monolingual file of that index are side 1, and their back-translations side 0.
inline std::string synthetic_path(const std::string& prefix, std::size_t file, int side) {
  return fmt::format("{}_synthetic{}.{}", prefix, file + 1, side == 0 ? "src" : "tgt");
}

// A run that has monolingual text keeps its options here, since it has no checkpoint while its reverse model trains.
inline std::string plan_path(const std::string& prefix) { return prefix + "_plan.json"; }

// Returns the prefix of the run that would write a checkpoint at this path, if any would.
inline std::optional<std::string> prefix_of_checkpoint(const std::string& path) {
  if (!path.ends_with(kCheckpointExtension)) return std::nullopt;
  const std::string_view stem = std::string_view(path).substr(0, path.size() - kCheckpointExtension.size());
  // The number and the score follow an epoch's suffix, and a huge score has an exponent.
  const std::string_view named = stem.substr(0, stem.find_last_not_of("0123456789_.e+") + 1);
  for (const std::string_view suffix : {kLatestSuffix, kBestSuffix, kEpochSuffixStart}) {
    const std::string_view start = suffix == kEpochSuffixStart ? named : stem;
    if (start.ends_with(fmt::format("_{}", suffix)))
      return std::string(start.substr(0, start.size() - suffix.size() - 1));
  }
  return std::nullopt;
}

}  // namespace nmt
