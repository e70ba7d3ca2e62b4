#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "nmt/errors.h"

namespace nmt {

// Refuses deep nesting, which would overflow the stack when the value is copied or printed.
inline nlohmann::json parse_json(const std::string& text, const std::string& path) {
  return nlohmann::json::parse(text,
                               [&](int depth, nlohmann::json::parse_event_t /*event*/, nlohmann::json& /*value*/) {
                                 if (depth > 32) throw Error("{} is damaged: its JSON is nested too deeply", path);
                                 return true;
                               });
}

// Paths need not be UTF-8, but JSON must be.
inline std::string dump_json(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace nmt
