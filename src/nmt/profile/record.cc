#include "nmt/profile/record.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/base/option_table.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// Sums the threads' time in a node, without the nodes in which a thread may sleep of its own accord.
double seconds_at_work(const profiler::Node& node) {
  constexpr std::array<std::string_view, 8> kMaySleep{
      profiler::kWaiting, "waiting_for_ranks", "communication", "batching", "logging", "save", "writing", "tracing"};
  if (std::ranges::count(kMaySleep, node.name) > 0) return 0;
  double seconds = node.thread_seconds;
  for (const profiler::Node& child : node.children) seconds -= child.thread_seconds - seconds_at_work(child);
  return seconds;
}

}  // namespace

std::string_view EpochProfile::basis() const {
  if (prediction) return prediction->calibrated ? "predicted" : "estimated";
  return projection_error ? "projected" : "measured";
}

const profiler::Node& EpochProfile::main() const {
  static const profiler::Node untimed{"train"};
  if (const profiler::Node* train = has_tree() ? tree.find("train") : &untimed) return *train;
  return is_trace() ? tree.children.front() : *std::ranges::max_element(tree.children, {}, &profiler::Node::seconds);
}

const EpochProfile& Record::epoch(int number) const {
  const auto found = std::find_if(epochs.rbegin(), epochs.rend(), [&](const EpochProfile& epoch) {
    return epoch.is_trace() || (number == 0 ? epoch.share == 1 : epoch.epoch == number);
  });
  if (found != epochs.rend()) return *found;
  if (number != 0) throw Error("{} has no profile of epoch {}", name, number);
  static const EpochProfile treeless;
  return epochs.empty() ? treeless : epochs.back();
}

std::optional<double> Record::speed() const {
  std::vector<double> speeds;
  for (const CurvePoint& point : curve) {
    if (point.tokens_per_second > 0) speeds.push_back(point.tokens_per_second);
  }
  if (speeds.empty()) return std::nullopt;
  std::ranges::sort(speeds);
  return (speeds[(speeds.size() - 1) / 2] + speeds[speeds.size() / 2]) / 2;
}

nlohmann::json Record::option(const std::string& key) const {
  nlohmann::json value = options.value(key, nlohmann::json());
  if (!value.is_array()) return value;
  return value.size() == 1 ? value[0] : nlohmann::json(to_text(stored_texts(value)));
}

int Record::sampled_softmax() const {
  const nlohmann::json size = option("sampled_softmax");
  return size.is_number_integer() ? size.get<int>() : 0;
}

std::string kind_of_device(std::string_view name) {
  constexpr std::string_view kOpenCl = "OpenCL ";
  return name.starts_with(kOpenCl) ? std::string(name.substr(0, name.find(' ', kOpenCl.size()))) : "GPU";
}

std::string Hardware::setting() const {
  std::vector<std::string> parts{gpu.empty() ? processor : gpu, precision};
  if (gpu.empty() && threads > 0) parts.push_back(fmt::format("{} thread{}", threads, threads == 1 ? "" : "s"));
  if (processes > 1) parts.push_back(fmt::format("{} processes", processes));
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string Record::setting() const {
  std::vector<std::string> parts{hardware.setting()};
  if (sampled_softmax() > 0) parts.push_back(fmt::format("sampled softmax {}", sampled_softmax()));
  if (sparse_gradient()) parts.emplace_back("sparse gradient");
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::optional<double> starvation(double seconds, double lost_seconds, int threads) {
  constexpr double kLeastShare = 0.1;
  constexpr double kLeastSeconds = 0.05;  // The kernel's counts lag by a tick of its scheduler.
  const double share = lost_seconds / (std::max(threads, 1) * seconds);
  return lost_seconds >= kLeastSeconds && share >= kLeastShare ? std::optional(std::min(share, 1.0)) : std::nullopt;
}

// The run queue shows rivals on this machine. A virtual machine's host takes cores away unseen, which shows only as
// less CPU time than the threads spent at work.
std::optional<double> starvation(const Record& record, const EpochProfile& epoch) {
  double lost = epoch.run_queue_seconds;
  if (record.hardware.gpu.empty() && epoch.cpu_seconds > 0) {
    double working = 0;
    for (const profiler::Node& node : epoch.tree.children) working += seconds_at_work(node);
    lost = std::max(lost, working - epoch.cpu_seconds);
  }
  return starvation(epoch.tree.seconds, lost, record.hardware.threads);
}

std::string read_profile_text(File file) {
  const std::string name = file.name();
  return read_profile_text(*decode(std::move(file)), name, [](std::string_view, std::size_t) { return false; });
}

std::string read_profile_text(ByteSource& source, const std::string& name,
                              bool (*is_enough)(std::string_view text, std::size_t fresh)) {
  constexpr std::size_t kMaxBytes = std::size_t{64} << 20U;
  std::string text;
  for (std::size_t fresh = 0; source.read(text) && !is_enough(text, fresh); fresh = text.size()) {
    if (text.size() <= kMaxBytes) continue;
    throw Error("{} is past the limit of {} bytes for a profile. From a long log, keep the lines that matter with grep",
                name, kMaxBytes);
  }
  return text;
}

int decimals_for(const EpochProfile& epoch) {
  const double seconds = epoch.main().seconds;
  return !epoch.is_trace() || seconds >= 10 ? 3 : seconds >= 0.01 ? 6 : 9;
}

std::string describe(const Link& link) {
  return fmt::format("{} and {:.2g} ms", with_prefix(8 * link.bytes_per_second, "bit/s"), 1e3 * link.delay_seconds);
}

std::string summary(const Record& record, const EpochProfile& epoch) {
  if (!epoch.has_tree()) return "A log without profile lines";
  const double peak_flops = record.hardware.peak_flops;
  std::vector<std::string> parts;
  if (epoch.is_trace()) {
    parts.emplace_back(epoch.activities[0].has_device() ? "the device's work, summed over its streams" : "wall time");
    if (epoch.batches > 0 && epoch.tokens.both() == 0)
      parts.push_back(fmt::format("{} step{}", with_commas(epoch.batches), epoch.batches == 1 ? "" : "s"));
  }
  if (epoch.projection_error) {
    parts.push_back(fmt::format("PROJECTED{}", *epoch.projection_error > 0
                                                   ? fmt::format(" to within {:.1f}%", 100 * *epoch.projection_error)
                                                   : ""));
  }
  if (epoch.share < 1) parts.push_back(fmt::format("{:.1f}% of the epoch", 100 * epoch.share));
  if (const auto& prediction = epoch.prediction) {
    parts.emplace_back(prediction->calibrated ? "PREDICTED" : "ESTIMATE that no hardware has confirmed");
    if (prediction->high_seconds > 0) {
      parts.back() += fmt::format(", between {} and {} s", format_rounded(prediction->low_seconds),
                                  format_rounded(prediction->high_seconds));
    }
  }
  if (epoch.tokens.both() > 0) {
    parts.push_back(fmt::format("{} batches, {} source and {} target tokens", with_commas(epoch.batches),
                                with_commas(epoch.tokens.source), with_commas(epoch.tokens.target)));
  }
  if (epoch.median_latency && epoch.p95_latency) {
    parts.push_back(fmt::format("{} sentences, latency median {:.1f} ms and 95th percentile {:.1f} ms",
                                with_commas(epoch.sentences), 1e3 * *epoch.median_latency, 1e3 * *epoch.p95_latency));
  }
  if (record.sampled_softmax() > 0) parts.push_back(fmt::format("SAMPLED softmax {}", record.sampled_softmax()));
  if (record.sparse_gradient()) parts.emplace_back("SPARSE gradient");
  if (!epoch.ranks.empty()) parts.push_back(fmt::format("mean of {} processes", record.hardware.processes));
  if (record.hosts > 1) parts.push_back(fmt::format("{} hosts", record.hosts));
  if (epoch.update_bytes > 0 && record.hardware.link) {
    parts.push_back(fmt::format("each sends {} an update over a link of {}", with_prefix(epoch.update_bytes, "B"),
                                describe(*record.hardware.link)));
  }
  if (peak_flops > 0) parts.push_back("peak " + with_prefix(peak_flops, "FLOP/s"));
  if (!epoch.prediction && epoch.main().calls > 0 && epoch.main().seconds > 0) {
    parts.push_back(fmt::format("{:.1f}% unexplained", 100 * unexplained_seconds(epoch.main()) / epoch.main().seconds));
  }
  if (epoch.cpu_seconds > 0) parts.push_back(fmt::format("CPU time {} s", format_rounded(epoch.cpu_seconds)));
  if (epoch.noise) parts.push_back(fmt::format("noise {:.1f}%", 100 * *epoch.noise));
  if (const auto share = starvation(record, epoch))
    parts.push_back(fmt::format("STARVED of CPU for {:.0f}% of the time", 100 * *share));
  const std::string title = epoch.epoch > 0    ? fmt::format("Profile of epoch {}", epoch.epoch)
                            : epoch.is_trace() ? "Trace"
                                               : "Profile";
  return parts.empty() ? title : fmt::format("{}: {}", title, fmt::join(parts, "; "));
}

std::string printable(std::string_view text) {
  std::string result;
  for_each_character(text, [&](std::string_view bytes, int code) {
    has_category(code, "Cc") ? result.append(bytes.size(), '?') : result.append(bytes);
  });
  return result;
}

}  // namespace nmt
