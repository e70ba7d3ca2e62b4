#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nmt/analysis/differences.h"
#include "nmt/analysis/quality.h"
#include "nmt/analysis/verdict.h"

namespace nmt {

// Runs side by side, against the first. Lists have an entry for each run.
struct Comparison {
  using Figures = std::vector<std::optional<double>>;

  // Runs that did different work are compared per target token, or else per step.
  enum class Unit : std::uint8_t { seconds, microseconds_per_token, milliseconds_per_step };

  struct Row {
    std::string path;
    std::string name;
    int depth = 0;
    Figures values;    // A value is absent where a run has no such node.
    Figures speedups;  // Each is the first run's value over this one's.
    Figures parts;     // Each is this node's fraction of the difference in the main node.
  };

  // These say how far a run's main value can be trusted.
  struct Conditions {
    std::string_view basis;
    std::optional<double> low;  // The interval is in the values' unit.
    std::optional<double> high;
    std::optional<double> peak_flops;
    std::optional<double> cpu_use;  // This is the CPU time as a fraction of what the threads could have had.
    std::optional<double> starved;
    std::optional<double> speed;       // A log's iteration lines give this median of source tokens a second.
    std::vector<Activity> activities;  // Only a trace has them.
    bool only_sum = false;             // The run may be OpenNMT's, and another is not. See `rows`.
  };

  struct TimeToQuality {
    QualityGoal goal;
    Figures bests;    // Each is the run's best score, and is absent if it never measured that metric.
    Figures seconds;  // Each is absent if the run never reached the goal.
    Figures costs;    // There are no costs without prices.
  };

  std::vector<std::string> runs;  // The name of a run that is not measured or projected says so.
  Unit unit = Unit::seconds;
  std::vector<double> scales;         // Each turns a run's seconds into that unit.
  std::vector<profiler::Node> trees;  // They are in one shape, and in seconds.
  // The main node comes first. OpenNMT counts the softmax under `generator`, so beside another program's run it has a
  // value for the sum of `generator` and `criterion`, and none for either.
  std::vector<Row> rows;
  std::vector<Difference> differences;
  std::vector<double> costs;  // Each prices a whole epoch's main node. It is empty without prices.
  std::vector<Conditions> conditions;
  std::vector<Verdict> verdicts;  // Each run but the first has one.
  std::vector<Row> memory;        // Values are bytes. The planned total comes first, and the peak resident size last.
  std::vector<TimeToQuality> qualities;
  std::vector<std::string> notes;
};

// Returns the unit's name, with spaces between its words.
[[nodiscard]] std::string name_of(Comparison::Unit unit);

// `prices` is empty, or has each run's price per hour. Without `goals` it takes the common ones. See
// Record::epoch for `epoch`.
[[nodiscard]] Comparison compare(const std::vector<Record>& records, int epoch, const std::vector<double>& prices,
                                 const std::vector<QualityGoal>& goals = {});

// Judges one run of a comparison against any other. The records and the epoch are those that were compared.
[[nodiscard]] Verdict judge(const Comparison& comparison, const std::vector<Record>& records, int epoch,
                            std::size_t baseline, std::size_t run);

// Throws if the main node of a later run is slower than the first's by more than `percent`, and beyond noise. Where the
// noise is unknown or the machine changed, the error is Undecided.
void require_no_slower(const Comparison& comparison, double percent);

}  // namespace nmt
