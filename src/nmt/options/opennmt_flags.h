#pragma once

#include <string_view>

#include "nmt/base/option_table.h"

namespace nmt {

// Takes a flag that the table lists as OpenNMT's alone. Another name for one of our options gives that option, and a
// flag at its default asks for nothing. Any other throws a UsageError that starts with the origin's place.
void give_opennmt_flag(std::string_view name, const Texts& values, const Origin& origin, OptionTable& table);

}  // namespace nmt
