#include "nmt/base/strings.h"

#include <fmt/format.h>

namespace nmt {

std::string escape_controls(std::string_view text, std::string_view kept) {
  std::string escaped;
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text[0]);
    const auto next = static_cast<unsigned char>(text.size() > 1 ? text[1] : 0);
    std::size_t length = 1;
    if ((byte < ' ' || byte == 0x7F) && kept.find(text[0]) == std::string_view::npos) {
      escaped += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xC2 && next >= 0x80 && next < 0xA0) {
      escaped += fmt::format("\\x{:02x}", next);
      length = 2;
    } else if (text.starts_with("\u2028") || text.starts_with("\u2029")) {
      escaped += text.starts_with("\u2028") ? "\\u2028" : "\\u2029";
      length = 3;
    } else {
      escaped += text[0];
    }
    text.remove_prefix(length);
  }
  return escaped;
}

}  // namespace nmt
