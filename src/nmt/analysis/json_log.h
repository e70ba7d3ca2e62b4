#pragma once

#include <optional>
#include <string>

namespace nmt {

// Turns a JSON log into the plain one that has the same messages. Ours has an object on each line, and OpenNMT's is a
// list of [level, time, text]. It returns nothing for any other text. `path` names the log in errors.
[[nodiscard]] std::optional<std::string> json_log_as_text(const std::string& text, const std::string& path);

}  // namespace nmt
