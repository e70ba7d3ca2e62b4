#include "nmt/io/torch_names.h"

#include <filesystem>

#include "nmt/base/errors.h"
#include "nmt/io/file.h"

namespace nmt {
namespace {

// Torch starts a file with the type of its first object, a table or a class, and that object's number.
bool is_torch_file(const std::string& path) {
  using namespace std::string_view_literals;
  std::string start(8, '\0');
  start.resize(File::open(path).read_some(start.data(), start.size()));
  return start == "\3\0\0\0\1\0\0\0"sv || start == "\4\0\0\0\1\0\0\0"sv;
}

}  // namespace

std::string resolve_torch_name(const std::string& path, std::string_view extension) {
  constexpr std::string_view kTorch = ".t7";
  constexpr std::string_view kFinal = "_final";
  if (!path.ends_with(kTorch)) return path;
  std::error_code unknown;
  if (std::filesystem::exists(path, unknown)) {
    if (!std::filesystem::is_regular_file(path, unknown) || !is_torch_file(path)) return path;
    throw Error("{} is a Torch file, which nmt cannot read. Make it again from the text, with nmt's programs", path);
  }
  const std::string stem = path.substr(0, path.size() - kTorch.size());
  const std::string latest =
      stem.ends_with(kFinal) ? stem.substr(0, stem.size() - kFinal.size()) + "_checkpoint" : stem;
  for (const std::string& ours : {stem + std::string(extension), latest + std::string(extension)}) {
    if (std::filesystem::exists(ours, unknown)) return ours;
  }
  return path;
}

}  // namespace nmt
