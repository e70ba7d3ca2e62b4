#include "nmt/programs/profile/profile_tool.h"

#include <algorithm>
#include <span>

#include "nmt/analysis/comparison_views.h"
#include "nmt/analysis/findings.h"
#include "nmt/analysis/profile_reader.h"
#include "nmt/analysis/report.h"
#include "nmt/base/file.h"
#include "nmt/base/json.h"
#include "nmt/base/option_table.h"
#include "nmt/base/output_checks.h"
#include "nmt/base/output_stream.h"
#include "nmt/profile/rank_spread.h"
#include "profiler/table.h"

namespace nmt {
namespace {

using Records = std::vector<Record>;

void show(const Records& records, const ProfileToolOptions& options) {
  const Record& record = records[0];
  const EpochProfile& epoch = record.epoch(options.epoch);
  const double peak = record.hardware.peak_flops;
  std::string text = fmt::format("{}{}{}\n{}\n\n", record.name, record.setting().empty() ? "" : ": ", record.setting(),
                                 summary(record, epoch));
  for (const std::string& line : format_table(epoch.tree, {peak, options.depth})) text += line + '\n';
  text += '\n';
  for (const std::string& line : rank_table(epoch)) text += line + '\n';
  if (!epoch.ranks.empty()) text += '\n';
  for (const std::string& finding : findings(record, epoch)) text += "- " + finding + '\n';
  write_file(options.output, text);
}

void compare_runs(const Records& records, const ProfileToolOptions& options) {
  if (options.format == ProfileFormat::folded) throw UsageError("compare takes -format text, markdown, csv or json");
  Comparison comparison = compare(records, options.epoch, options.price_per_hour);
  std::erase_if(comparison.rows, [&](const auto& row) { return options.depth > 0 && row.depth >= options.depth; });
  constexpr std::array kViews{comparison_text, comparison_markdown, comparison_csv, comparison_json};
  write_file(options.output, kViews.at(static_cast<std::size_t>(options.format))(comparison));
  if (options.fail_if_slower) require_no_slower(comparison, *options.fail_if_slower);
}

void report(const Records& records, const ProfileToolOptions& options) {
  write_file(options.output,
             html_report(records, options.epoch, compare(records, options.epoch, options.price_per_hour)));
}

void export_run(const Records& records, const ProfileToolOptions& options) {
  Record record = records[0];
  if (options.format == ProfileFormat::folded) {
    return write_file(options.output, format_folded(record.epoch(options.epoch).tree));
  }
  if (options.format != ProfileFormat::json) throw UsageError("export needs -format folded or json");
  if (options.epoch > 0) record.epochs = {record.epoch(options.epoch)};
  write_file(options.output, dump_json(to_json(record), 1) + '\n');
}

struct Command {
  std::string_view name;
  void (*run)(const Records&, const ProfileToolOptions&);
  std::size_t fewest_files;
  bool takes_more;
  std::string_view options;  // The command takes these besides -output and -epoch.
};

constexpr std::array kCommands{Command{"show", show, 1, false, "depth"},
                               Command{"compare", compare_runs, 2, true, "depth format price_per_hour fail_if_slower"},
                               Command{"report", report, 1, true, "price_per_hour"},
                               Command{"export", export_run, 1, false, "format"}};

Records read_all(std::span<const std::string> paths) {
  Records records;
  for (const std::string& path : paths) records.push_back(read_profile(path));
  // Files of the same name in different folders go by their paths.
  std::map<std::string, int> uses;
  for (const Record& record : records) ++uses[record.name];
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (uses[records[i].name] > 1) records[i].name = printable(paths[i]);
  }
  return records;
}

}  // namespace

void declare(OptionTable& table, ProfileToolOptions& options) {
  table.section("Options");
  table.add_path("output", options.output, "Where to write. - is standard output.").writes();
  table.add("epoch", options.epoch, {0}, "Which epoch of each run. 0 takes the last whole one.");
  table.add("depth", options.depth, {0}, "For show and compare: levels of the tree. 0 gives all.");
  table.add_choice("format", options.format, {"text", "markdown", "csv", "json", "folded"},
                   "compare takes the first four. export takes folded, for flame graphs, or json, for a record.");
  table.add("price_per_hour", options.price_per_hour, {0, 1e9},
            "For compare and report: each run's price, which gives its cost per epoch.");
  table.add("fail_if_slower", options.fail_if_slower, {0},
            "For compare: exit with status 1 if a run is slower than the first by more than this percentage.");
}

void run_profile_tool(const Texts& operands, const ProfileToolOptions& options, const OptionTable& table) {
  const auto* command = std::ranges::find(kCommands, operands.empty() ? "" : operands[0], &Command::name);
  if (command == kCommands.end()) throw UsageError("the first argument is show, compare, report or export");
  const Texts paths(operands.begin() + 1, operands.end());
  if (paths.size() < command->fewest_files || (!command->takes_more && paths.size() > 1)) {
    throw UsageError("{} takes {}{}, not {}", command->name, command->fewest_files == 1 ? "one file" : "two files",
                     command->takes_more ? " or more" : "", paths.size());
  }
  for (const Option& option : table.options()) {
    const bool applies =
        option.name == "output" || option.name == "epoch" || command->options.find(option.name) != std::string::npos;
    if (option.given && !applies) throw UsageError("{} has no use for -{}", command->name, option.name);
  }
  check_writable("-output", options.output);
  command->run(read_all(paths), options);
}

}  // namespace nmt
