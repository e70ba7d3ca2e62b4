#pragma once

#include <string>
#include <vector>

#include "nmt/base/log.h"
#include "nmt/base/option_table.h"

namespace nmt {

// A file's lines, or a list's from Python.
struct NamedLines {
  std::string name;
  Texts lines;
};

// The texts of an evaluation, which all have the same number of lines.
struct TestSet {
  std::vector<NamedLines> references;
  std::vector<NamedLines> systems;  // The first is the baseline.
  Texts sources;                    // These may be missing.

  [[nodiscard]] std::size_t size() const { return references.at(0).lines.size(); }
  [[nodiscard]] Texts references_of(std::size_t line) const;
};

// Reads files that must have a line for each line of the first. Throws, with both counts, if one has not.
[[nodiscard]] std::vector<NamedLines> read_aligned_files(const Texts& paths, Log& log);

}  // namespace nmt
