#include "nmt/analysis/roofline.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "nmt/base/numbers.h"
#include "nmt/base/ranks.h"
#include "profiler/table.h"

namespace nmt {
namespace {

using profiler::Node;
using SecondsByBound = std::array<double, 4>;

Bound largest_of(const SecondsByBound& seconds) {
  return static_cast<Bound>(std::ranges::max_element(seconds) - seconds.begin());
}

void add_roofs(const Node& node, const Hardware& hardware, SecondsByBound& total) {
  if (is_innermost(node)) {
    const double link_rate = hardware.link.value_or(Link()).bytes_per_second;
    const Roof roof = node.name != kCommunication ? roof_of(node.work, hardware)
                                                  : Roof{Bound::link, link_rate > 0 ? node.work.bytes / link_rate : 0};
    total.at(static_cast<std::size_t>(roof.bound)) += std::min(roof.seconds, node.seconds);
  }
  for (const Node& child : node.children) add_roofs(child, hardware, total);
}

}  // namespace

std::string_view name_of(Bound bound) {
  return std::array{"compute", "memory", "latency", "link"}.at(static_cast<std::size_t>(bound));
}

bool is_innermost(const Node& node) {
  return node.work.any() && std::ranges::none_of(node.children, [](const Node& child) { return child.work.any(); });
}

Roof roof_of(const profiler::Work& work, const Hardware& hardware) {
  const SecondsByBound seconds{hardware.peak_flops > 0 ? work.operations / hardware.peak_flops : 0,
                               hardware.bytes_per_second > 0 ? work.bytes / hardware.bytes_per_second : 0,
                               work.steps * hardware.step_seconds};
  return {largest_of(seconds), std::ranges::max(seconds)};
}

Roof roof_of(const Node& node, const Hardware& hardware) {
  SecondsByBound seconds{};
  add_roofs(node, hardware, seconds);
  return {largest_of(seconds), std::min(std::reduce(seconds.begin(), seconds.end()), node.seconds)};
}

bool has_roofline(const Record& record, const EpochProfile& epoch) {
  const Node& main = epoch.main();
  return record.hardware.peak_flops > 0 && record.hardware.bytes_per_second > 0 && main.work.steps > 0 &&
         main.seconds > 0;
}

std::string describe_limits(const Hardware& hardware) {
  return fmt::format("peak {}, bandwidth {}, {:.3g} microseconds for a {}", with_prefix(hardware.peak_flops, "FLOP/s"),
                     with_prefix(hardware.bytes_per_second, "B/s"), 1e6 * hardware.step_seconds,
                     hardware.gpu.empty() ? "barrier" : "launch");
}

std::vector<std::string> roofline_table(const Record& record, const EpochProfile& epoch, int depth) {
  constexpr double kLeastShare = 0.01;
  const Node& main = epoch.main();
  std::vector<std::vector<std::string>> rows{
      {"node", "seconds", "FLOP/byte", "steps", "bound by", "of the bound", "could save"}};
  const auto add_row = [&](const Node& node, const std::string& /*path*/, int level) {
    if (!node.work.any() || node.seconds < kLeastShare * main.seconds || (depth > 0 && level >= depth)) return;
    const Roof roof = roof_of(node, record.hardware);
    const profiler::Work& work = node.work;
    rows.push_back({std::string(2 * static_cast<std::size_t>(level), ' ') + node.name,
                    fmt::format("{:.3f}", node.seconds),
                    work.operations > 0 && work.bytes > 0 ? fmt::format("{:.1f}", work.operations / work.bytes) : "",
                    fmt::format("{:.0f}", work.steps), std::string(name_of(roof.bound)),
                    fmt::format("{:.0f}%", 100 * roof.seconds / node.seconds),
                    fmt::format("{:.3f}", node.seconds - roof.seconds)});
  };
  add_row(main, "", 0);
  for_each_node(main, add_row, "", 1);
  std::vector<std::string> lines = profiler::align_columns(rows);
  lines.insert(lines.begin(), "Roofline: " + describe_limits(record.hardware));
  return lines;
}

}  // namespace nmt
