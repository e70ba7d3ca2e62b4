#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "nmt/base/log.h"
#include "nmt/device/device.h"
#include "nmt/translate/text_translator.h"

namespace nmt {

// Loads one model, or the members of an ensemble. Throws if their vocabularies differ, or if the host has no room for
// them and for the work that `reserve` asks a translator to make room for. `device` is what opened the back end.
[[nodiscard]] std::vector<std::unique_ptr<Model>> load_models(const std::vector<std::string>& paths,
                                                              const DeviceOptions& device, kernels::Backend& backend,
                                                              Log& log,
                                                              const std::function<void(TextTranslator&)>& reserve = {});

}  // namespace nmt
