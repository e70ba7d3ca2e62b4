#pragma once

#include <optional>
#include <string>

#include "nmt/profile/record.h"
#include "nmt/trace/trace_profile.h"

namespace nmt {

// Takes a record, a trace, a plain or JSON log of nmt, OpenNMT or OpenNMT-py, or a pasted tree.
[[nodiscard]] Record parse_profile(const std::string& text, const std::string& path);
// Takes a file of any of those, or a folder with the traces of a run's ranks. `steps` applies only to a trace.
[[nodiscard]] Record read_profile(const std::string& path, std::optional<trace::StepRange> steps = {});

}  // namespace nmt
