#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nmt/profile/record.h"

namespace nmt {

// Runs side by side, against the first. Lists have an entry for each run.
struct Comparison {
  using Figures = std::vector<std::optional<double>>;

  struct Row {
    std::string path;
    std::string name;
    int depth = 0;
    Figures values;    // A value is absent where a run has no such node.
    Figures speedups;  // Each is the first run's value over this one's.
    Figures parts;     // Each is this node's fraction of the difference in the main node.
  };

  struct Difference {
    std::string name;
    std::vector<std::string> values;  // A value is empty where it is unknown.
  };

  std::vector<std::string> runs;
  bool per_token = false;  // Values are microseconds per target token, and not seconds.
  std::vector<Row> rows;   // The main node comes first.
  std::vector<Difference> differences;
  std::vector<double> costs;  // Each prices a whole epoch's main node. It is empty without prices.
  std::vector<std::string> notes;
};

// `prices` is empty, or has each run's price per hour. See Record::epoch for `epoch`.
[[nodiscard]] Comparison compare(const std::vector<Record>& records, int epoch, const std::vector<double>& prices);

// Throws if the main node of a later run is slower than the first's by more than `percent`.
void require_no_slower(const Comparison& comparison, double percent);

}  // namespace nmt
