#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nmt {

// Keeps the pages that a user visits from using a server through the user's browser. Such a page names itself in
// Origin, or else has pointed a name of its own at loopback, which then shows in Host.
struct OriginPolicy {
  // Returns why a request with these headers is refused, or nothing. A header that is missing is empty.
  [[nodiscard]] std::string refusal(std::string_view host, std::string_view origin) const;

  std::vector<std::string> allowed_origins;  // Each is like https://example.org, or is * for all.
  std::string own_host;
  bool is_on_loopback = false;
};

[[nodiscard]] bool is_origin(std::string_view text);

}  // namespace nmt
