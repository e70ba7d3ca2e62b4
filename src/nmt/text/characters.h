#pragma once

#include <utf8proc.h>

#include <algorithm>
#include <string_view>

namespace nmt {

// Calls visit(bytes, code point) for each character of UTF-8 text. A byte that is part of none has the code point -1.
template <class Visit>
void for_each_character(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    utf8proc_int32_t code = -1;
    const auto length = std::max<utf8proc_ssize_t>(
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code), 1);
    visit(text.substr(0, length), code);
    text.remove_prefix(length);
  }
}

}  // namespace nmt
