#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "nmt/base/log_sinks.h"
#include "nmt/options/command_line.h"

// The native half of the Python package. python/nmt holds the interface, and _native.pyi there states this module's.
// Results cross as JSON, and texts that need not be UTF-8, such as paths, as bytes.
namespace nmt::python {

namespace nb = nanobind;

using Flags = std::vector<std::pair<std::string, std::vector<nb::bytes>>>;

void bind_training(nb::module_& module);
void bind_translation(nb::module_& module);
void bind_evaluation(nb::module_& module);
void bind_checkpoints(nb::module_& module);
void bind_profiles(nb::module_& module);

// Returns the declarations of a function's flags, from which tools/make-stubs writes their types.
[[nodiscard]] std::string describe_flags(const OptionTable& table);

[[nodiscard]] inline std::string from_bytes(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
[[nodiscard]] NamedFlags named_flags(const Flags& flags);
// Bytes that are not UTF-8, which a path in a message may hold, are replaced. The caller has the GIL.
[[nodiscard]] nb::str to_str(std::string_view text);

// Hands each line to log(level, text), with the numbers of the logging module. It takes the GIL for that.
class PythonSink final : public LogSink {
 public:
  explicit PythonSink(nb::handle log) : log_(log) {}

  void write(const LogRecord& record) override;

 private:
  nb::handle log_;
};

}  // namespace nmt::python
