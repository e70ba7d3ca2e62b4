#pragma once

#include <string>
#include <string_view>

namespace nmt {

constexpr std::string_view kXliffExtensions = " .xlf .xliff .sdlxliff .mqxliff .mxliff .txlf ";

// Returns the value of -input_format that a source's name asks for, or null for plain lines. It throws, with the
// command that converts it, if the name is that of another structured format.
[[nodiscard]] const char* format_of_source(const std::string& path);

}  // namespace nmt
