#pragma once

#include <string>
#include <string_view>

#include "nmt/io/byte_source.h"
#include "nmt/trace/events.h"

namespace nmt::trace {

// Whether a file that starts so is a trace: an object with traceEvents, or a bare list of events. Only the bytes from
// `fresh` on are new since the last call.
[[nodiscard]] bool starts_a_trace(std::string_view start, std::size_t fresh = 0);

// Reads `start` and then the rest of the file, if there is any, a piece at a time. `path` names it in errors.
[[nodiscard]] Events read_events(std::string start, ByteSource* rest, const std::string& path);

}  // namespace nmt::trace
