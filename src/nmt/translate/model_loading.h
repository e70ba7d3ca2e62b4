#pragma once

#include <memory>
#include <string>
#include <vector>
#include "nmt/base/log.h"
#include "nmt/model/model.h"

namespace nmt {

// Loads one model, or the members of an ensemble. Throws if their vocabularies differ or the host has no room for them.
[[nodiscard]] std::vector<std::unique_ptr<Model>> load_models(const std::vector<std::string>& paths,
                                                              kernels::Backend& backend, Log& log);

}  // namespace nmt
