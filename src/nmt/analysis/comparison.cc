#include "nmt/analysis/comparison.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "nmt/analysis/caveats.h"
#include "nmt/analysis/parts.h"
#include "nmt/base/errors.h"

namespace nmt {
namespace {

using profiler::Node;

// Returns the nodes that at least two of the trees have, so that a detailed record beside a bare line adds no empty
// rows.
Node shared_outline(const std::vector<const Node*>& nodes, std::size_t needed) {
  Node outline{nodes[0]->name};
  std::map<std::string, std::vector<const Node*>> by_name;
  std::vector<std::string> order;
  for (const Node* node : nodes) {
    for (const Node& child : node->children) {
      if (by_name[child.name].empty()) order.push_back(child.name);
      by_name[child.name].push_back(&child);
    }
  }
  // OpenNMT's siblings come in any order.
  const auto rank = [](const std::string& name) {
    constexpr std::array kOrder{"train", "encoder", "decoder", "fwd", "bwd", "generator", "criterion"};
    return std::ranges::find(kOrder, name) - kOrder.begin();
  };
  std::ranges::stable_sort(order, {}, rank);
  for (const std::string& name : order) {
    if (by_name[name].size() >= needed) outline.children.push_back(shared_outline(by_name[name], needed));
  }
  return outline;
}

void add_rows(const std::vector<const EpochProfile*>& epochs, Comparison& comparison) {
  const auto add = [&](const std::string& path, const std::string& name, int depth, const auto& seconds_of) {
    Comparison::Row& row = comparison.rows.emplace_back(Comparison::Row{path, name, depth});
    for (const EpochProfile* epoch : epochs) {
      const std::optional<double> seconds = seconds_of(*epoch);
      const double scale = comparison.per_token ? 1e6 / static_cast<double>(epoch->tokens.target) : 1;
      row.values.push_back(seconds ? std::optional(*seconds * scale) : std::nullopt);
    }
  };
  std::vector<const Node*> trees;
  for (const EpochProfile* epoch : epochs) trees.push_back(&epoch->tree);
  const std::string& main = epochs[0]->main().name;
  Node outline = shared_outline(trees, std::min<std::size_t>(2, epochs.size()));
  // Validation does other work than the tokens count.
  if (comparison.per_token) std::erase_if(outline.children, [&](const Node& node) { return node.name != main; });
  std::ranges::stable_partition(outline.children, [&](const Node& node) { return node.name == main; });
  for_each_node(outline, [&](const Node& node, const std::string& path, int depth) {
    add(path, node.name, depth, [&](const EpochProfile& epoch) {
      const Node* found = epoch.tree.find(path);
      return found != nullptr ? std::optional(found->seconds) : std::nullopt;
    });
  });
  if (outline.find("train.decoder.bwd.generator") == nullptr) return;
  add(kOutputLayer, kOutputLayer, 0, [](const EpochProfile& epoch) {
    const std::vector<Part> parts = parts_of(epoch.main());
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

void add_verdicts(const std::vector<Record>& records, const std::vector<const EpochProfile*>& epochs,
                  Comparison& comparison) {
  const auto side = [&](std::size_t run) {
    return Verdict::Side{comparison.runs[run], records[run], *epochs[run], comparison.rows[0].values[run].value_or(0)};
  };
  for (std::size_t run = 0; run < records.size(); ++run) {
    const EpochProfile& epoch = *epochs[run];
    const Hardware& hardware = records[run].hardware;
    Comparison::Conditions conditions{.basis = epoch.basis(),
                                      .peak_flops = if_known(hardware.peak_flops),
                                      .cpu_use = if_known(epoch.cpu_seconds / epoch.tree.seconds / hardware.threads),
                                      .starved = starvation(records[run], epoch)};
    if (const std::optional<Interval> interval = interval_of(epoch)) {
      conditions.low = side(run).time * interval->low;
      conditions.high = side(run).time * interval->high;
    }
    comparison.conditions.push_back(conditions);
    if (run > 0) comparison.verdicts.push_back(judge(side(0), side(run)));
  }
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
  if (comparison.qualities.empty()) return;
  const auto differs = [&](std::string_view name) {
    return std::ranges::count(comparison.differences, name, &Difference::name) > 0;
  };
  if (differs("-valid_tgt"))
    comparison.notes.emplace_back("The runs have different validation sets, so their scores may not compare.");
  if (differs("target_words"))
    comparison.notes.emplace_back("The runs have different target vocabularies, so their perplexities do not compare.");
}

}  // namespace

Comparison compare(const std::vector<Record>& records, int epoch, const std::vector<double>& prices,
                   const std::vector<QualityGoal>& goals) {
  if (!prices.empty() && prices.size() != records.size()) {
    throw UsageError("-price_per_hour needs a price for each of the {} runs, not {}", records.size(), prices.size());
  }
  Comparison comparison{.differences = differences_of(records)};
  std::vector<const EpochProfile*> epochs;
  std::set<std::int64_t> token_counts;
  for (const Record& record : records) {
    const EpochProfile& chosen = *epochs.emplace_back(&record.epoch(epoch));
    if (chosen.main().name != epochs[0]->main().name) {
      throw Error("{} profiles {}, but {} profiles {}", records[0].name, epochs[0]->main().name, record.name,
                  chosen.main().name);
    }
    token_counts.insert(chosen.tokens.target);
    if (!prices.empty())
      comparison.costs.push_back(prices[comparison.runs.size()] * chosen.main().seconds / chosen.share / 3600);
    comparison.runs.push_back(chosen.prediction ? fmt::format("{} ({})", record.name, chosen.basis()) : record.name);
    std::ranges::move(caveats(record, chosen, record.name), std::back_inserter(comparison.notes));
    if (chosen.share < 1) {
      comparison.notes.push_back(fmt::format("{} covers {:.1f}% of an epoch.", record.name, 100 * chosen.share));
    }
  }
  if (token_counts.contains(0) && records.size() > 1) {
    comparison.notes.emplace_back(
        "Not every run gives its token count, so they are taken to have done the same work. -target_tokens gives the "
        "counts.");
  } else if (token_counts.size() > 1) {
    comparison.per_token = true;
    comparison.notes.emplace_back("The runs did different work, so times are microseconds per target token.");
  }
  add_rows(epochs, comparison);
  add_ratios(comparison);
  add_verdicts(records, epochs, comparison);
  comparison.memory = memory_rows(records);
  add_qualities(records, goals, prices, comparison);
  return comparison;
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
