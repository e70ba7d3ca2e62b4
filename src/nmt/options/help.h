#pragma once

#include <string>

#include "nmt/base/option_table.h"

namespace nmt {

// Both list every option by section, for a terminal or for the manual.
[[nodiscard]] std::string help_text(const OptionTable& table);
[[nodiscard]] std::string help_markdown(const OptionTable& table);

}  // namespace nmt
