#include "nmt/analysis/run_view.h"

#include <fmt/format.h>

#include "nmt/analysis/findings.h"
#include "nmt/analysis/roofline.h"
#include "nmt/profile/rank_spread.h"
#include "profiler/table.h"

namespace nmt {

std::string run_text(const Record& record, const EpochProfile& epoch, int depth) {
  std::string text = fmt::format("{}{}{}\n{}\n\n", record.name, record.setting().empty() ? "" : ": ", record.setting(),
                                 summary(record, epoch));
  const auto add_table = [&](const std::vector<std::string>& lines) {
    for (const std::string& line : lines) text += line + '\n';
    if (!lines.empty()) text += '\n';
  };
  add_table(format_table(epoch.tree, {record.hardware.peak_flops, depth}));
  add_table(rank_table(epoch));
  if (has_roofline(record, epoch) && !starvation(record, epoch)) add_table(roofline_table(record, epoch, depth));
  std::vector<std::string> memory = memory_table(record.memory);
  if (!memory.empty() && record.peak_memory_bytes > 0) {
    memory.push_back(fmt::format("That is the plan for the {}. The process's peak resident size was {} MB.",
                                 record.hardware.gpu.empty() ? "host" : "GPU",
                                 format_megabytes(static_cast<double>(record.peak_memory_bytes))));
  }
  add_table(memory);
  for (const std::string& finding : findings(record, epoch)) text += "- " + finding + '\n';
  return text;
}

}  // namespace nmt
