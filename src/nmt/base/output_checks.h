#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nmt {

// Whether two paths name one file, however they are spelled and whether or not it exists yet.
[[nodiscard]] bool same_file(const std::string& first, const std::string& second);
// Throws, naming the flag, if writing to `path` would destroy one of `inputs`.
void check_not_an_input(std::string_view flag, const std::string& path, const std::vector<std::string>& inputs);
// Throws if writing to `path` would destroy one of `inputs`, or if `write_file` could not write there.
void check_output(std::string_view flag, const std::string& path, const std::vector<std::string>& inputs = {});

}  // namespace nmt
