#include "nmt/profile/record.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include <utility>
#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/text/byte_source.h"
#include "nmt/text/characters.h"

namespace nmt {

const profiler::Node& EpochProfile::main() const {
  const profiler::Node* train = tree.find("train");
  return train != nullptr ? *train : *std::ranges::max_element(tree.children, {}, &profiler::Node::seconds);
}

const EpochProfile& Record::epoch(int number) const {
  const auto found = std::find_if(epochs.rbegin(), epochs.rend(), [&](const EpochProfile& epoch) {
    return number == 0 ? epoch.share == 1 : epoch.epoch == number;
  });
  if (found != epochs.rend()) return *found;
  if (number != 0) throw Error("{} has no profile of epoch {}", name, number);
  return epochs.back();
}

int Record::sampled_softmax() const {
  const nlohmann::json size = options.value("sampled_softmax", nlohmann::json());
  return size.is_number_integer() ? size.get<int>() : 0;
}

std::string Record::setting() const {
  std::vector<std::string> parts{hardware.gpu.empty() ? hardware.processor : hardware.gpu, hardware.precision};
  if (hardware.gpu.empty() && hardware.threads > 0) {
    parts.push_back(fmt::format("{} thread{}", hardware.threads, hardware.threads == 1 ? "" : "s"));
  }
  if (hardware.processes > 1) parts.push_back(fmt::format("{} processes", hardware.processes));
  if (sampled_softmax() > 0) parts.push_back(fmt::format("sampled softmax {}", sampled_softmax()));
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string read_profile_text(File file) {
  constexpr std::size_t kMaxBytes = std::size_t{64} << 20U;
  const std::string name = file.name();
  if (std::optional<std::string> text = read_text(std::move(file), kMaxBytes)) return std::move(*text);
  throw Error("{} is past the limit of {} bytes for a profile. From a long log, keep the lines that matter with grep",
              name, kMaxBytes);
}

std::string summary(const Record& record, const EpochProfile& epoch) {
  const double peak_flops = record.hardware.peak_flops;
  std::vector<std::string> parts;
  if (epoch.projection_error) {
    parts.push_back(fmt::format("PROJECTED{}", *epoch.projection_error > 0
                                                   ? fmt::format(" to within {:.1f}%", 100 * *epoch.projection_error)
                                                   : ""));
  }
  if (epoch.share < 1) parts.push_back(fmt::format("{:.1f}% of the epoch", 100 * epoch.share));
  if (epoch.tokens.source > 0) {
    parts.push_back(fmt::format("{} batches, {} source and {} target tokens", with_commas(epoch.batches),
                                with_commas(epoch.tokens.source), with_commas(epoch.tokens.target)));
  }
  if (epoch.median_latency && epoch.p95_latency) {
    parts.push_back(fmt::format("{} sentences, latency median {:.1f} ms and 95th percentile {:.1f} ms",
                                with_commas(epoch.sentences), 1e3 * *epoch.median_latency, 1e3 * *epoch.p95_latency));
  }
  if (record.sampled_softmax() > 0) parts.push_back(fmt::format("SAMPLED softmax {}", record.sampled_softmax()));
  if (!epoch.ranks.empty()) parts.push_back(fmt::format("mean of {} processes", record.hardware.processes));
  if (peak_flops > 0) parts.push_back("peak " + with_prefix(peak_flops, "FLOP/s"));
  if (epoch.main().calls > 0 && epoch.main().seconds > 0) {
    parts.push_back(fmt::format("{:.1f}% unexplained", 100 * unexplained_seconds(epoch.main()) / epoch.main().seconds));
  }
  const std::string title = epoch.epoch > 0 ? fmt::format("Profile of epoch {}", epoch.epoch) : "Profile";
  return parts.empty() ? title : fmt::format("{}: {}", title, fmt::join(parts, "; "));
}

std::string printable(std::string_view text) {
  std::string result;
  for_each_character(text, [&](std::string_view bytes, int code) {
    const bool is_control = code >= 0 && utf8proc_category(code) == UTF8PROC_CATEGORY_CC;
    is_control ? result.append(bytes.size(), '?') : result.append(bytes);
  });
  return result;
}

}  // namespace nmt
