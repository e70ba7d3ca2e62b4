#include "nmt/analysis/caveats.h"

#include <fmt/format.h>

#include <optional>

namespace nmt {
namespace {

// Logs round their figures, so a small excess means nothing.
std::optional<std::string> overfull_node(const profiler::Node& tree) {
  constexpr double kRoundingShare = 1e-3;
  constexpr double kRoundingSeconds = 1e-3;
  std::optional<std::string> first;
  profiler::for_each_node(tree, [&](const profiler::Node& node, const std::string& path, int /*depth*/) {
    double inside = 0;
    for (const profiler::Node& child : node.children) inside += child.seconds - kRoundingSeconds;
    if (first || inside <= node.seconds * (1 + kRoundingShare)) return;
    first = fmt::format("the children of {} add up to {:.4g} s, but it took {:.4g} s", path,
                        inside + kRoundingSeconds * static_cast<double>(node.children.size()), node.seconds);
  });
  return first;
}

}  // namespace

std::vector<std::string> caveats(const Record& record, const EpochProfile& epoch, const std::string& subject) {
  if (!epoch.has_tree())
    return {
        subject +
        " has no profile lines, so it has curves and speeds but no tree. -profiler gives a run of nmt or OpenNMT one."};
  std::vector<std::string> lines;
  if (const std::optional<double> share = starvation(record, epoch)) {
    lines.push_back(fmt::format(
        "{} was starved of CPU: its threads had work but no core for {:.0f}% of the time, so its times say more about "
        "the machine's load than about any kernel. Stop the other jobs{}, and measure again.",
        subject, 100 * *share, record.hardware.threads > 1 ? " or lower -threads" : ""));
  }
  if (const auto& prediction = epoch.prediction) {
    const std::string from = prediction->from.empty() ? "" : " from the work counted on " + prediction->from;
    lines.push_back(
        prediction->calibrated && !prediction->cluster.empty()
            ? fmt::format("{} is a prediction{}. It assumes equal hosts, and a switch that carries all links at once.",
                          subject, from)
        : prediction->calibrated
            ? fmt::format("{} is a prediction{}. Its range covers the calibration's misfit and noise, but not a "
                          "later change in that machine's load.",
                          subject, from)
            : fmt::format("{} is an estimate that no hardware has confirmed{}{}. Its range is assumed. "
                          "nmt-profile calibrate measures the real device.",
                          subject, from.empty() ? "" : ",", from));
    for (const std::string& warning : prediction->warnings) lines.back() += ' ' + warning;
  } else if (epoch.projection_error) {
    lines.push_back(subject +
                    " is a projection, not a measured epoch. Its range covers the scatter of the timed batches, but "
                    "not a change in the machine's speed before or after them, nor validation and saving.");
  }
  if (const std::optional<std::string> excess = overfull_node(epoch.tree)) {
    lines.push_back(
        fmt::format("{} has children that exceed their parent: {}. OpenNMT adds up the times of several GPUs, so only "
                    "the top node is wall time there.",
                    subject, *excess));
  }
  return lines;
}

}  // namespace nmt
