#pragma once

#include <string>
#include <string_view>

#include "nmt/base/option_table.h"

namespace nmt {

// Returns the option that does what another toolkit's flag does, or null.
[[nodiscard]] const Option* counterpart_of(std::string_view foreign_name, const OptionTable& table);

// Returns ". Did you mean -x?" for a name that the table lacks, if it is such a flag or a typo. Otherwise it is empty.
[[nodiscard]] std::string did_you_mean(std::string_view name, const OptionTable& table);

}  // namespace nmt
