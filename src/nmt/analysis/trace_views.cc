#include "nmt/analysis/trace_views.h"

#include <algorithm>
#include <functional>
#include <span>

#include "nmt/base/numbers.h"

namespace nmt {
namespace {

std::string share_of(double part, double whole) { return whole > 0 ? fmt::format("{:.1f}%", 100 * part / whole) : ""; }

}  // namespace

Grid activity_grid(const std::vector<std::pair<std::string, Activity>>& columns) {
  Grid grid{{"activity, in ms"},
            {"span"},
            {"  busy"},
            {"  idle"},
            {"    waiting for a launch"},
            {"all streams' work"},
            {"  kernels"},
            {"  copies"},
            {"  sets"},
            {"  overlap between streams"},
            {"communication, as by NCCL"},
            {"  with no computation beside it"},
            {"count of kernels"},
            {"count of streams"}};
  const bool is_brief = std::ranges::any_of(
      columns, [](const auto& column) { return column.second.has_device() && column.second.work_seconds() < 0.01; });
  const auto time = [&](double seconds) { return fmt::format("{:.{}f}", 1e3 * seconds, is_brief ? 6 : 3); };
  for (const auto& [name, one] : columns) {
    if (!one.has_device() && one.communication_seconds == 0) continue;
    const auto on_device = [&one = one](const std::string& text) { return one.has_device() ? text : ""; };
    const auto if_communicates = [&, &one = one](double seconds) {
      return one.communication_seconds > 0 ? time(seconds) : "";
    };
    const std::vector<std::string> cells{name,
                                         time(one.seconds),
                                         on_device(time(one.busy_seconds)),
                                         on_device(time(one.idle_seconds())),
                                         on_device(time(one.late_launch_seconds)),
                                         on_device(time(one.work_seconds())),
                                         on_device(time(one.kernel_seconds)),
                                         on_device(time(one.copy_seconds)),
                                         on_device(time(one.set_seconds)),
                                         on_device(time(one.overlap_seconds())),
                                         if_communicates(one.communication_seconds),
                                         if_communicates(one.exposed_seconds),
                                         on_device(with_commas(one.kernels)),
                                         on_device(with_commas(one.streams))};
    for (std::size_t row = 0; row < grid.size(); ++row) grid[row].push_back(cells[row]);
  }
  std::erase_if(grid, [](const auto& row) { return std::ranges::count(row, "") + 1 == std::ssize(row); });
  return grid;
}

Grid operators_grid(const EpochProfile& epoch) {
  constexpr std::size_t kMostShown = 15;
  if (epoch.operators.empty()) return {};
  Grid grid{{"operator, without those inside it", "seconds", "share", "calls"}};
  for (const profiler::Node& one : std::span(epoch.operators).first(std::min(kMostShown, epoch.operators.size()))) {
    grid.push_back({one.name, fmt::format("{:.{}f}", one.seconds, decimals_for(epoch)),
                    share_of(one.seconds, epoch.main().seconds), std::to_string(one.calls)});
  }
  return grid;
}

// With several ranks, each finding is of the rank that it concerns most.
std::vector<std::string> trace_findings(const EpochProfile& epoch) {
  constexpr double kHostBound = 0.25;
  constexpr double kLargeShare = 0.1;
  std::vector<std::string> lines;
  if (!epoch.is_trace()) return lines;
  const auto tell = [&](const auto& seconds_of, const auto& whole_of, double least_share, std::string_view sentence) {
    const Activity& worst = *std::ranges::max_element(epoch.activities, {}, seconds_of);
    const double seconds = std::invoke(seconds_of, worst);
    const double whole = std::invoke(whole_of, worst);
    if (whole <= 0 || seconds < least_share * whole) return;
    const std::string rank = epoch.activities.size() > 1 ? fmt::format(" on rank {}", worst.rank) : "";
    lines.push_back(
        fmt::format(fmt::runtime(sentence), fmt::format("{} of {} s ({:.0f}%){}", format_rounded(seconds),
                                                        format_rounded(whole), 100 * seconds / whole, rank)));
  };
  tell([](const Activity& one) { return one.late_launch_seconds - one.pause_seconds; },
       [](const Activity& one) { return one.seconds - one.pause_seconds; }, kHostBound,
       "The run is launch-bound: between the host's longer pauses, the device waits for the next launch for {}. Larger "
       "batches, fused kernels or CUDA graphs need fewer launches for the same work.");
  tell(&Activity::pause_seconds, &Activity::seconds, kHostBound,
       "The device waits for the host in pauses of over a millisecond, as from loading data or starting up, for {}.");
  tell(&Activity::exposed_seconds, &Activity::seconds, kLargeShare,
       "The run waits for communication, with nothing computed beside it, for {}. That includes waiting for slower "
       "ranks.");
  tell(&Activity::copy_seconds, &Activity::seconds, kLargeShare,
       "Copies take {}. Data that stays on the device needs none, and pinned memory speeds them up.");
  if (!epoch.operators.empty() && epoch.operators[0].seconds >= kLargeShare * epoch.main().seconds) {
    lines.push_back(fmt::format("The largest operator is {}, with {} of {}.", epoch.operators[0].name,
                                share_of(epoch.operators[0].seconds, epoch.main().seconds), epoch.main().name));
  }
  if (const profiler::Node* lost = epoch.main().find("(no launch)")) {
    lines.push_back(fmt::format("The trace lacks the launches of {} of the work, which is in the node (no launch).",
                                share_of(lost->seconds, epoch.main().seconds)));
  }
  return lines;
}

}  // namespace nmt
