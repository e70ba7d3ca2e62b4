#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "nmt/errors.h"

namespace nmt {

// Refuses deep nesting, which would overflow the stack when the value is copied or printed.
inline nlohmann::json parse_json(const std::string& text, const std::string& path, int max_depth = 32) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') in_string = !in_string;
    if (in_string) {
      at += text[at] == '\\' ? 1 : 0;
    } else if (text[at] == ']' || text[at] == '}') {
      --depth;
    } else if ((text[at] == '[' || text[at] == '{') && ++depth > max_depth) {
      throw Error("{} is damaged: at byte {}, its JSON is nested too deeply, past {} levels", path, at + 1, max_depth);
    }
  }
  return nlohmann::json::parse(text);
}

// A parsed size or offset. Anything else throws, where get<>() would cast a fraction, a negative number or 1e99.
inline std::uint64_t whole_number(const nlohmann::json& value) {
  return value.get_ref<const nlohmann::json::number_unsigned_t&>();
}

// Paths need not be UTF-8, but JSON must be.
inline std::string dump_json(const nlohmann::json& value, int indent = -1) {
  return value.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace nmt
