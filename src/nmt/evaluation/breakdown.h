#pragma once

#include <string>
#include <vector>

#include "nmt/evaluation/evaluation.h"

// Where in a test set the systems do well.
namespace nmt {

struct Bucket {
  std::string label;
  std::size_t count = 0;       // So many lines, or words of the references, fall into it.
  std::vector<double> scores;  // [systems]
};

// Groups the lines by the length of their first reference, and gives the chrF of each group. A word list has its
// accuracy instead.
[[nodiscard]] std::vector<Bucket> quality_by_length(const TestSet& set, const Evaluation& evaluation);

// Groups the words by how often a text has them, and gives the F1 of each group's words against the first reference.
[[nodiscard]] std::vector<Bucket> quality_by_frequency(const TestSet& set, const Evaluation& evaluation,
                                                       const Texts& counted);

// Returns up to so many lines of a system, from 0, with the lowest chrF first. A perfect line is never among them.
[[nodiscard]] std::vector<std::size_t> worst_lines(const SystemScores& system, std::size_t count);

}  // namespace nmt
