#include "nmt/base/output_checks.h"

#include <filesystem>
#include "nmt/base/file.h"

namespace nmt {

bool same_file(const std::string& first, const std::string& second) {
  namespace fs = std::filesystem;
  if (first.empty() || second.empty()) return false;
  std::error_code unknown;
  if (fs::exists(first, unknown)) return fs::is_regular_file(first, unknown) && fs::equivalent(first, second, unknown);
  return fs::absolute(first).lexically_normal() == fs::absolute(second).lexically_normal();
}

void check_not_an_input(std::string_view flag, const std::string& path, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (path != "-" && same_file(path, input == "-" ? "/dev/stdin" : input))
      throw UsageError("{} {} would overwrite the input {}", flag, path, input);
  }
}

void check_output(std::string_view flag, const std::string& path, const std::vector<std::string>& inputs) {
  check_not_an_input(flag, path, inputs);
  std::error_code unknown;
  if (std::filesystem::is_directory(path, unknown)) throw Error("{}: {} is a folder", flag, path);
  try {
    if (can_replace(path)) const AtomicFile probe(path);
  } catch (const Error& error) {
    throw Error("{}: {}", flag, error.what());
  }
}

}  // namespace nmt
