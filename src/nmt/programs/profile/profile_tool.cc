#include "nmt/programs/profile/profile_tool.h"

#include <algorithm>
#include <cmath>
#include <span>

#include <filesystem>
#include <map>
#include "nmt/analysis/comparison_json.h"
#include "nmt/analysis/comparison_views.h"
#include "nmt/analysis/profile_reader.h"
#include "nmt/analysis/report.h"
#include "nmt/analysis/roofline.h"
#include "nmt/analysis/run_view.h"
#include "nmt/base/json.h"
#include "nmt/base/option_table.h"
#include "nmt/base/strings.h"
#include "nmt/io/output_checks.h"
#include "nmt/io/output_stream.h"
#include "nmt/model/model_options.h"
#include "nmt/prediction/calibration.h"
#include "nmt/prediction/cluster.h"
#include "nmt/prediction/prediction.h"
#include "nmt/profile/profile_line.h"
#include "nmt/programs/program_log.h"

namespace nmt {
namespace {

using Records = std::vector<Record>;

void show(const Records& records, const ProfileToolOptions& options) {
  write_file(options.output, run_text(records[0], records[0].epoch(options.epoch), options.depth));
}

Comparison compare_as_asked(const Records& records, const ProfileToolOptions& options) {
  std::vector<QualityGoal> goals;
  for (const std::string& text : options.time_to) {
    if (const std::optional<QualityGoal> goal = parse_goal(text)) goals.push_back(*goal);
  }
  return compare(records, options.epoch, options.price_per_hour, goals);
}

// Two traces can share thousands of nodes, which would push the verdict's reasons off a terminal.
void drop_small_rows(Comparison& comparison) {
  constexpr std::size_t kMostRows = 120;
  constexpr double kLeastShare = 0.01;
  if (comparison.rows.size() <= kMostRows ||
      std::ranges::all_of(comparison.conditions, [](const auto& run) { return run.activities.empty(); }))
    return;
  const Comparison::Figures wholes = comparison.rows[0].values;
  std::erase_if(comparison.rows, [&](const Comparison::Row& row) {
    return std::ranges::equal(row.values, wholes,
                              [](auto part, auto whole) { return !part || *part < kLeastShare * whole.value_or(0); });
  });
  comparison.notes.emplace_back("Nodes under 1% of every run are left out. -depth gives every node down to a level.");
}

void compare_runs(const Records& records, const ProfileToolOptions& options) {
  if (options.format == ProfileFormat::folded) throw UsageError("compare takes -format text, markdown, csv or json");
  Comparison comparison = compare_as_asked(records, options);
  for (std::vector<Comparison::Row>* rows : {&comparison.rows, &comparison.memory})
    std::erase_if(*rows, [&](const auto& row) { return options.depth > 0 && row.depth >= options.depth; });
  if (options.format == ProfileFormat::text && options.depth == 0) drop_small_rows(comparison);
  constexpr std::array kViews{comparison_text, comparison_markdown, comparison_csv, comparison_json};
  write_file(options.output, kViews.at(static_cast<std::size_t>(options.format))(comparison));
  if (options.fail_if_slower) require_no_slower(comparison, *options.fail_if_slower);
}

void report(const Records& records, const ProfileToolOptions& options) {
  write_file(options.output, html_report(records, options.epoch, compare_as_asked(records, options)));
}

// A flame graph has nowhere else to say that its times were not measured.
std::string folded(const EpochProfile& epoch) {
  if (!epoch.prediction) return format_folded(epoch.tree);
  profiler::Node top = epoch.tree;
  top.name = epoch.basis();
  return profiler::format_folded({.children = {top}});
}

void export_run(const Records& records, const ProfileToolOptions& options) {
  Record record = records[0];
  if (options.format == ProfileFormat::folded && record.epochs.empty())
    throw Error("{} has no profile lines, and so no tree to fold", record.name);
  if (options.format == ProfileFormat::folded) return write_file(options.output, folded(record.epoch(options.epoch)));
  if (options.format != ProfileFormat::json) throw UsageError("export needs -format folded or json");
  if (options.epoch > 0) record.epochs = {record.epoch(options.epoch)};
  write_file(options.output, dump_json(to_json(record), 1) + '\n');
}

void run_calibrate(const Records& /*records*/, const ProfileToolOptions& options) {
  ProgramLog sink(stderr);
  Log log(sink);
  DeviceOptions chosen = options.device;
  choose_training_precision(chosen, ModelOptions().rnn_size);
  const std::unique_ptr<kernels::Backend> backend = open_backend(chosen, log);
  log.info("Calibrating {} for about {} s", backend->description(), options.seconds);
  const DeviceDescription device = calibrate(*backend, options.seconds, log);
  write_file(options.output, dump_json(to_json(device), 1) + '\n');
  log.info("Measured: {}. Predictions should hold to within {:.0f}%", describe_limits(device.hardware),
           100 * device.error);
}

// What is not stated comes from the record, if that was made on several hosts.
Link link_of(const Record& record, const ProfileToolOptions& options) {
  constexpr double kSwitchSeconds = 50e-6;
  const Link measured =
      record.hosts > 1 ? record.hardware.link.value_or(Link()) : Link{.delay_seconds = kSwitchSeconds};
  const double delay = options.link_ms ? *options.link_ms / 1e3 : measured.delay_seconds;
  if (options.link_gbits) return ethernet_link(*options.link_gbits, delay);
  if (measured.bytes_per_second > 0) return {measured.bytes_per_second, delay};
  throw UsageError("-hosts needs -link_gbits, since {} has measured no link between hosts", record.name);
}

// The epoch is printed, and also written as a record if -output names a file.
void run_predict(const Records& records, const ProfileToolOptions& options) {
  const bool as_json = options.format == ProfileFormat::json;
  if (!as_json && options.format != ProfileFormat::text) throw UsageError("predict takes -format text or json");
  if (options.hosts == 0 && (options.link_gbits || options.link_ms)) throw UsageError("a link needs -hosts");
  std::optional<DeviceDescription> device;
  if (!options.device_file.empty()) device = read_device(options.device_file);
  Record predicted = records[0];
  if (options.hosts == 0 || device || options.device.threads > 0)
    predicted = predict(predicted, options.epoch, device, options.device.threads);
  if (options.hosts > 0)
    predicted = predict_cluster(predicted, options.epoch, options.hosts, link_of(records[0], options));
  if (as_json || options.output != "-") write_file(options.output, dump_json(to_json(predicted), 1) + '\n');
  if (as_json) return;
  const EpochProfile& epoch = predicted.epochs.at(0);
  write_file("-", fmt::format("{}: {}\n{}{}", epoch.basis() == "predicted" ? "prediction" : "estimate",
                              profile_line(epoch.tree), run_text(predicted, epoch, options.depth),
                              cluster_text(epoch.prediction.value_or(Prediction()))));
}

// A command can take further files as further runs, or as the other ranks of its one run.
enum class MoreFiles : std::uint8_t { none, runs, ranks };

struct Command {
  std::string_view name;
  void (*run)(const Records&, const ProfileToolOptions&);
  std::size_t fewest_files;
  MoreFiles more;
  std::string_view options;        // The command takes these besides -output. Each name has a space on either side.
  std::string_view output_format;  // Without one, -format decides.
};

constexpr std::array kCommands{
    Command{"show", show, 1, MoreFiles::ranks, " epoch steps depth ", "text"},
    Command{"compare", compare_runs, 2, MoreFiles::runs,
            " epoch steps depth format price_per_hour fail_if_slower time_to target_tokens "},
    Command{"report", report, 1, MoreFiles::runs, " epoch steps price_per_hour time_to target_tokens ", "html"},
    Command{"export", export_run, 1, MoreFiles::ranks, " epoch steps format target_tokens "},
    Command{"calibrate", run_calibrate, 0, MoreFiles::none,
            " seconds precision threads gemm blas_library backend gpuid cudnn cuda_graphs ", "json"},
    Command{"predict", run_predict, 1, MoreFiles::none, " epoch depth format device threads hosts link_gbits link_ms ",
            "json"}};

void give_token_counts(const std::vector<double>& counts, Records& records) {
  if (!counts.empty() && counts.size() != records.size())
    throw UsageError("-target_tokens needs a count for each of the {} runs, not {}", records.size(), counts.size());
  for (std::size_t run = 0; run < counts.size(); ++run) {
    const std::int64_t count = std::llround(counts[run]);
    if (count == 0) continue;
    for (EpochProfile& epoch : records[run].epochs) {
      if (epoch.tokens.target > 0)
        throw UsageError("{} has its own token count. Give it 0 in -target_tokens", records[run].name);
      epoch.tokens.target = count;
    }
  }
}

Records read_all(std::span<const std::string> paths, const std::string& steps) {
  Records records;
  for (const std::string& path : paths) records.push_back(read_profile(path, trace::parse_steps(steps)));
  const auto is_trace = [](const Record& record) { return record.epoch(0).is_trace(); };
  if (!steps.empty() && std::ranges::none_of(records, is_trace))
    throw UsageError("-steps picks from a trace, and no file is one. -epoch picks from a record or a log");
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
  table.add_text(
      "steps", options.steps, "a step's number, or a range such as 3-5",
      [](std::string_view text) { return text.empty() || trace::parse_steps(text).has_value(); },
      "Which steps of each trace, by the trace's own numbers. By default it is the whole trace.");
  table.add("depth", options.depth, {0}, "For show, compare and predict: levels of the tree. 0 gives all.");
  table.add_choice("format", options.format, {"text", "markdown", "csv", "json", "folded"},
                   "compare takes the first four. export takes folded, for flame graphs, or json, for a record. "
                   "predict takes text or json.");
  table.add("price_per_hour", options.price_per_hour, {0, 1e9},
            "For compare and report: each run's price, which gives its cost per epoch.");
  table.add("fail_if_slower", options.fail_if_slower, {0},
            "For compare: exit with status 1 if a run is slower than the first by more than this percentage, and "
            "beyond noise. The status is 3 if the profiles cannot tell.");
  table.add_list(
      "time_to", options.time_to, "scores such as perplexity=6.5, bleu=35 or chrf=60",
      [](std::string_view text) { return parse_goal(text).has_value(); },
      "For compare and report: time the runs to these scores. By default it is the best that all reached.");
  table.add("target_tokens", options.target_tokens, {0, 1e15},
            "For compare, report and export: each run's target tokens in an epoch, for profiles that lack them. 0 "
            "keeps a run's own.");

  table.section("Prediction");
  table.add_path("device", options.device_file,
                 "For predict: a file from calibrate, or one of the data sheets t4, a100, h100 and rtx4090, which give "
                 "estimates that no hardware has confirmed. With -threads, it is taken to have that many cores.");
  table.add("hosts", options.hosts, {0, 65536},
            "For predict: the epoch on this many hosts, each like one process of the record, with and without "
            "-split_generator.");
  table.add(
      "link_gbits", options.link_gbits, {1e-3, 1e5},
      "For predict: each host's Ethernet has this many Gbit/s. By default it is the link that the record measured.");
  table.add("link_ms", options.link_ms, {0, 1e4},
            "For predict: a message between two hosts takes this many milliseconds. By default it is the record's, or "
            "else 0.05.");
  table.add("seconds", options.seconds, {1, 3600},
            "For calibrate: about how long to measure. It takes the options below too.");
  declare(table, options.device);
}

void follow_output_name(const Texts& operands, const ProfileToolOptions& options, OptionTable& table) {
  const std::string extension = lower_ascii(std::filesystem::path(options.output).extension().string());
  const std::map<std::string, std::string> formats{
      {".csv", "csv"}, {".md", "markdown"}, {".json", "json"}, {".html", "html"}, {".htm", "html"}};
  const auto* command = std::ranges::find(kCommands, operands.empty() ? "" : operands[0], &Command::name);
  if (command == kCommands.end() || !formats.contains(extension)) return;
  const std::string& promised = formats.at(extension);
  std::string written(command->output_format);
  if (written.empty()) {
    if (!table.find("format").is_given() && promised != "html")
      table.give("format", {promised}, {Source::derived, "the name of -output"});
    written = to_text(table.find("format").value());
  }
  if (written != promised)
    throw UsageError("-output {}: the name promises {}, but {} would write {}", options.output, promised, command->name,
                     written);
}

void run_profile_tool(const Texts& operands, const ProfileToolOptions& options, const OptionTable& table) {
  const auto* command = std::ranges::find(kCommands, operands.empty() ? "" : operands[0], &Command::name);
  if (command == kCommands.end())
    throw UsageError("the first argument is show, compare, report, export, calibrate or predict");
  const Texts paths(operands.begin() + 1, operands.end());
  const bool takes_more = command->more != MoreFiles::none;
  if (paths.size() < command->fewest_files || (!takes_more && paths.size() > command->fewest_files)) {
    throw UsageError("{} takes {}{}, not {}", command->name,
                     std::array{"no file", "one file", "two files"}.at(command->fewest_files),
                     takes_more ? " or more" : "", paths.size());
  }
  for (const Option& option : table.options()) {
    const bool applies = option.name == "output" || is_listed(option.name, command->options);
    if (option.is_given() && !applies) throw UsageError("{} has no use for -{}", command->name, option.name);
  }
  check_writable("-output", options.output);
  table.needs({"threads", "gemm"}, options.device.traits().uses_threads, "the CPU as the device");
  table.needs({"cuda_graphs"}, options.device.traits().has_cuda_options, "-gpuid");
  Records records = read_all(paths, options.steps);
  if (command->more == MoreFiles::ranks && records.size() > 1) {
    records = {trace::join_ranks(std::move(records))};
    records[0].name = fmt::format("{} and {} more", records[0].name, paths.size() - 1);
  }
  give_token_counts(options.target_tokens, records);
  command->run(records, options);
}

}  // namespace nmt
