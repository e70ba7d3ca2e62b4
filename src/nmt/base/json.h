#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include <tuple>
#include "nmt/base/errors.h"

namespace nmt {

// Refuses deep nesting, which would overflow the stack when the value is copied or printed.
inline nlohmann::json parse_json(const std::string& text, const std::string& path, int max_depth = 32) {
  // This pass keeps no value. One that did would take quadratic time over a long list of objects.
  const auto check_depth = [&](int depth, nlohmann::json::parse_event_t /*event*/, nlohmann::json& /*value*/) {
    if (depth <= max_depth) return false;
    throw Error("{} is damaged: its JSON is nested too deeply, past {} levels", path, max_depth);
  };
  std::ignore = nlohmann::json::parse(text, check_depth);
  return nlohmann::json::parse(text);
}

// Returns a parsed size or offset. Anything else throws, where get<>() would cast a fraction, a negative number or
// 1e99.
inline std::uint64_t whole_number(const nlohmann::json& value) {
  return value.get_ref<const nlohmann::json::number_unsigned_t&>();
}

// Writes JSON, and replaces bytes that are not UTF-8, which a path may hold and JSON may not.
inline std::string dump_json(const nlohmann::json& value, int indent = -1) {
  return value.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace nmt
