#include "nmt/translate/model_names.h"

#include <cerrno>
#include <filesystem>

#include "nmt/base/errors.h"
#include "nmt/io/torch_names.h"
#include "nmt/run/checkpoint_names.h"

namespace nmt {

std::string find_model(const std::string& name) {
  if (name.ends_with(".t7")) return resolve_torch_name(name, kCheckpointExtension);
  // A path that cannot be examined counts as a file, so that opening it gives the reason.
  using enum std::filesystem::file_type;
  const auto type_of = [](const std::string& path) {
    std::error_code unknown;
    return std::filesystem::status(path, unknown).type();
  };
  const std::string best = checkpoint_path(name, kBestSuffix);
  const std::string latest = checkpoint_path(name, kLatestSuffix);
  for (const std::string& path : {name, best, latest}) {
    if (type_of(path) != not_found && type_of(path) != directory) return path;
  }
  if (type_of(name) == directory || name.ends_with(kCheckpointExtension)) return name;
  throw SystemError(ENOENT, "read", fmt::format("{}, {} or {}", name, best, latest));
}

}  // namespace nmt
