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

inline std::string epoch_suffix(int epoch, std::optional<double> score) {
  return fmt::format("{}{}{}", kEpochSuffixStart, epoch, score ? '_' + format_score(*score) : "");
}

inline std::string checkpoint_path(const std::string& prefix, std::string_view suffix) {
  return fmt::format("{}_{}{}", prefix, suffix, kCheckpointExtension);
}

// Whether a run writes a file of this name, where `stem` is the prefix without its folder.
inline bool is_checkpoint_name(std::string_view name, const std::string& stem) {
  if (!name.starts_with(stem + '_') || !name.ends_with(kCheckpointExtension)) return false;
  const std::string_view suffix =
      name.substr(stem.size() + 1, name.size() - stem.size() - 1 - kCheckpointExtension.size());
  return suffix == kLatestSuffix || suffix == kBestSuffix ||
         (suffix.starts_with(kEpochSuffixStart) &&
          suffix.find_first_not_of("0123456789_.e+", kEpochSuffixStart.size()) == std::string_view::npos);
}

}  // namespace nmt
