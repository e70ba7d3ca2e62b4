#include "nmt/analysis/comparison.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "nmt/analysis/alignment.h"
#include "nmt/analysis/comparison_notes.h"
#include "nmt/analysis/parts.h"
#include "nmt/base/errors.h"

namespace nmt {
namespace {

using profiler::Node;

// A node gets a row if at least two of the trees have it, so that a detailed record beside a bare line adds no empty
// rows.
void add_rows(const std::vector<const EpochProfile*>& epochs, const std::string& main, Comparison& comparison) {
  const auto needed = std::min<std::size_t>(2, std::ranges::count_if(epochs, &EpochProfile::has_tree));
  const auto add = [&](const std::string& path, const std::string& name, int depth, const auto& seconds_of) {
    Comparison::Row row{path, name, depth};
    std::size_t known = 0;
    for (std::size_t run = 0; run < epochs.size(); ++run) {
      const std::optional<double> seconds = seconds_of(run);
      row.values.push_back(seconds ? std::optional(*seconds * comparison.scales[run]) : std::nullopt);
      known += seconds ? 1 : 0;
    }
    if (known >= needed) comparison.rows.push_back(std::move(row));
  };
  Node outline = shared_outline(comparison.trees, needed);
  outline.child(main);  // Logs without profile lines still have this row, with no values.
  // Validation does other work than the tokens count.
  if (comparison.unit != Comparison::Unit::seconds)
    std::erase_if(outline.children, [&](const Node& node) { return node.name != main; });
  std::ranges::stable_partition(outline.children, [&](const Node& node) { return node.name == main; });
  for_each_node(outline, [&](const Node& node, const std::string& path, int depth) {
    const bool is_summed =
        path.starts_with("train.decoder.bwd.generator") || path.starts_with("train.decoder.bwd.criterion");
    add(path, node.name, depth, [&](std::size_t run) {
      const Node* found = is_summed && comparison.conditions[run].only_sum ? nullptr : comparison.trees[run].find(path);
      return found != nullptr ? std::optional(found->seconds) : std::nullopt;
    });
  });
  if (!nests_output_layer(outline)) return;
  add(kOutputLayer, kOutputLayer, 0, [&](std::size_t run) -> std::optional<double> {
    if (!epochs[run]->has_tree()) return std::nullopt;
    const std::vector<Part> parts = parts_of(*comparison.trees[run].find("train"));
    const auto found = std::ranges::find(parts, kOutputLayer, &Part::name);
    return found != parts.end() ? std::optional(found->seconds) : std::nullopt;
  });
}

void add_ratios(Comparison& comparison) {
  const auto ratio = [](double a, double b) { return std::isfinite(a / b) ? std::optional(a / b) : std::nullopt; };
  const Comparison::Row main = comparison.rows[0];
  for (Comparison::Row& row : comparison.rows) {
    const bool in_main = row.path == main.path || row.path.starts_with(main.path + '.') || row.path == kOutputLayer;
    const double first = row.values[0].value_or(NAN);
    for (std::size_t run = 0; run < row.values.size(); ++run) {
      const double value = row.values[run].value_or(NAN);
      const double difference = main.values[0].value_or(NAN) - main.values[run].value_or(NAN);
      row.speedups.push_back(ratio(first, value));
      row.parts.push_back(in_main ? ratio(first - value, difference) : std::nullopt);
    }
  }
}

std::optional<double> if_known(double figure) {
  return figure > 0 && std::isfinite(figure) ? std::optional(figure) : std::nullopt;
}

void add_conditions(const std::vector<Record>& records, const std::vector<const EpochProfile*>& epochs,
                    Comparison& comparison) {
  const auto is_nested = [&](std::size_t run) { return nests_output_layer(comparison.trees[run]); };
  bool has_other_program = false;
  for (std::size_t run = 0; run < records.size(); ++run)
    has_other_program = has_other_program || (is_nested(run) && !records[run].program.empty());
  for (std::size_t run = 0; run < records.size(); ++run) {
    const EpochProfile& epoch = *epochs[run];
    const Hardware& hardware = records[run].hardware;
    comparison.conditions.push_back({.basis = epoch.basis(),
                                     .peak_flops = if_known(hardware.peak_flops),
                                     .cpu_use = if_known(epoch.cpu_seconds / epoch.tree.seconds / hardware.threads),
                                     .starved = starvation(records[run], epoch),
                                     .speed = records[run].speed(),
                                     .activities = epoch.activities,
                                     .only_sum = has_other_program && is_nested(run) && records[run].program.empty()});
  }
}

void add_intervals(const std::vector<const EpochProfile*>& epochs, Comparison& comparison) {
  for (std::size_t run = 0; run < epochs.size(); ++run) {
    const std::optional<Interval> interval = interval_of(*epochs[run]);
    if (!interval) continue;
    comparison.conditions[run].low = comparison.rows[0].values[run].value_or(0) * interval->low;
    comparison.conditions[run].high = comparison.rows[0].values[run].value_or(0) * interval->high;
  }
}

// A run without a token count is most likely a whole epoch, so beside others it is taken to have the largest of theirs.
void choose_unit(const std::vector<const EpochProfile*>& epochs, Comparison& comparison) {
  using enum Comparison::Unit;
  std::set<std::int64_t> tokens;
  std::set<std::int64_t> steps;
  for (const EpochProfile* epoch : epochs) {
    if (!epoch->has_tree()) continue;
    tokens.insert(epoch->tokens.target);
    steps.insert(epoch->batches);
  }
  const bool lacks_tokens = tokens.erase(0) > 0;
  if (tokens.size() > 1) comparison.unit = microseconds_per_token;
  if (lacks_tokens && steps.size() > 1 && !steps.contains(0)) comparison.unit = milliseconds_per_step;
  for (const EpochProfile* epoch : epochs) {
    double& scale = comparison.scales.emplace_back(1);
    if (comparison.unit == milliseconds_per_step && epoch->batches > 0)
      scale = 1e3 / static_cast<double>(epoch->batches);
    if (comparison.unit == microseconds_per_token)
      scale = 1e6 / static_cast<double>(epoch->tokens.target > 0 ? epoch->tokens.target : *tokens.rbegin());
  }
}

// Returns the name of the runs' main node. A trace does not know what it is a trace of, so it goes with any run.
std::string common_main(const std::vector<Record>& records, const std::vector<const EpochProfile*>& epochs) {
  std::optional<std::size_t> named;
  for (std::size_t run = 0; run < records.size(); ++run) {
    if (!epochs[run]->has_tree() || epochs[run]->is_trace()) continue;
    const std::size_t first = named.emplace(named.value_or(run));
    if (epochs[run]->main().name == epochs[first]->main().name) continue;
    throw Error("{} profiles {}, but {} profiles {}", records[first].name, epochs[first]->main().name,
                records[run].name, epochs[run]->main().name);
  }
  const auto first = std::ranges::find_if(epochs, &EpochProfile::has_tree);
  return (first == epochs.end() ? epochs[0] : *first)->main().name;
}

// A row that only a later run has goes after the row that it follows in that run.
std::vector<Comparison::Row> memory_rows(const std::vector<Record>& records) {
  std::vector<Comparison::Row> rows;
  for (std::size_t run = 0; run < records.size(); ++run) {
    std::ptrdiff_t next = 0;
    const auto set = [&](const std::string& path, const std::string& name, int depth, double bytes) {
      if (bytes <= 0) return;
      auto row = std::ranges::find(rows, path, &Comparison::Row::path);
      if (row == rows.end()) {
        while (next > 0 && next < std::ssize(rows) && rows[next].depth > depth) ++next;
        row = rows.insert(rows.begin() + next, {path, name, depth, Comparison::Figures(records.size())});
      }
      row->values[run] = bytes;
      next = row - rows.begin() + 1;
    };
    set("planned", "planned", 0, total_bytes(records[run].memory));
    for (const MemoryNode& kind : records[run].memory) {
      set("planned." + kind.name, kind.name, 1, kind.bytes);
      for (const MemoryNode& module : kind.children)
        set("planned." + kind.name + '.' + module.name, module.name, 2, module.bytes);
    }
    set("peak resident", "peak resident", 0, static_cast<double>(records[run].peak_memory_bytes));
  }
  return rows;
}

void add_qualities(const std::vector<Record>& records, const std::vector<QualityGoal>& goals,
                   const std::vector<double>& prices, Comparison& comparison) {
  for (const QualityGoal& goal : goals.empty() ? common_goals(records) : goals) {
    Comparison::TimeToQuality& quality = comparison.qualities.emplace_back(Comparison::TimeToQuality{goal});
    for (std::size_t run = 0; run < records.size(); ++run) {
      quality.bests.push_back(best_score(records[run], goal.metric));
      const std::optional<double> seconds = quality.seconds.emplace_back(seconds_to(goal, records[run]));
      if (!prices.empty())
        quality.costs.push_back(seconds ? std::optional(prices[run] * *seconds / 3600) : std::nullopt);
    }
  }
}

}  // namespace

std::string name_of(Comparison::Unit unit) {
  return std::array{"seconds", "microseconds per token", "milliseconds per step"}.at(static_cast<std::size_t>(unit));
}

Comparison compare(const std::vector<Record>& records, int epoch, const std::vector<double>& prices,
                   const std::vector<QualityGoal>& goals) {
  if (!prices.empty() && prices.size() != records.size()) {
    throw UsageError("-price_per_hour needs a price for each of the {} runs, not {}", records.size(), prices.size());
  }
  Comparison comparison{.differences = differences_of(records)};
  std::vector<const EpochProfile*> epochs;
  for (const Record& record : records) {
    const EpochProfile& chosen = *epochs.emplace_back(&record.epoch(epoch));
    if (!prices.empty() && !chosen.has_tree())
      throw UsageError("-price_per_hour needs each run's epoch, but {} has no profile lines", record.name);
    if (!prices.empty())
      comparison.costs.push_back(prices[comparison.runs.size()] * chosen.main().seconds / chosen.share / 3600);
    comparison.runs.push_back(chosen.prediction ? fmt::format("{} ({})", record.name, chosen.basis()) : record.name);
  }
  choose_unit(epochs, comparison);
  const std::string main = common_main(records, epochs);
  comparison.trees = aligned_trees(epochs);
  add_conditions(records, epochs, comparison);
  add_rows(epochs, main, comparison);
  add_ratios(comparison);
  add_intervals(epochs, comparison);
  for (std::size_t run = 1; run < records.size(); ++run)
    comparison.verdicts.push_back(judge(comparison, records, epoch, 0, run));
  comparison.memory = memory_rows(records);
  add_qualities(records, goals, prices, comparison);
  comparison.notes = comparison_notes(comparison, records, epoch);
  return comparison;
}

Verdict judge(const Comparison& comparison, const std::vector<Record>& records, int epoch, std::size_t baseline,
              std::size_t run) {
  const auto side = [&](std::size_t index) {
    return Verdict::Side{comparison.runs[index], records[index], records[index].epoch(epoch),
                         comparison.rows[0].values[index].value_or(0)};
  };
  return judge(side(baseline), side(run));
}

void require_no_slower(const Comparison& comparison, double percent) {
  const Comparison::Row& main = comparison.rows[0];
  std::string doubt;
  for (std::size_t run = 1; run < comparison.runs.size(); ++run) {
    const double slower = 100 * (main.values[run].value_or(NAN) / main.values[0].value_or(NAN) - 1);
    const Verdict& verdict = comparison.verdicts.at(run - 1);
    if (slower <= percent + 1e-9 || verdict.kind == Verdict::Kind::within_noise) continue;
    if (verdict.kind == Verdict::Kind::different) {
      throw Error("{} is {:.1f}% slower than {} in {}, and -fail_if_slower is {}", comparison.runs[run], slower,
                  comparison.runs[0], main.name, percent);
    }
    doubt = verdict.text;
  }
  if (!doubt.empty()) throw Undecided("-fail_if_slower {} cannot tell: {}", percent, doubt);
}

}  // namespace nmt
