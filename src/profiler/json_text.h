#pragma once

#include <string>
#include <string_view>

namespace nmt::profiler {

// Returns the text as a JSON string, with a space for each control character.
inline std::string json_string(std::string_view name) {
  std::string text = "\"";
  for (const char letter : name) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return text + '"';
}

}  // namespace nmt::profiler
