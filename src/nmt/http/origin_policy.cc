#include "nmt/http/origin_policy.h"

#include <algorithm>

#include "nmt/base/strings.h"

namespace nmt {
namespace {

constexpr std::string_view kAfterScheme = "://";

std::string_view authority_of(std::string_view origin) {
  const std::size_t scheme = origin.find(kAfterScheme);
  return scheme == std::string_view::npos ? "" : origin.substr(scheme + kAfterScheme.size());
}

std::string name_of(std::string_view authority) { return lower_ascii(authority.substr(0, authority.find(':'))); }

// No name server has a say in an address or in localhost.
bool cannot_be_rebound(const std::string& name) {
  return name.starts_with('[') || name.find_first_not_of("0123456789.") == std::string::npos || name == "localhost" ||
         name.ends_with(".localhost");
}

}  // namespace

bool is_origin(std::string_view text) {
  return text == "*" || text == "null" ||
         (!authority_of(text).empty() && authority_of(text).find_first_of("/?#* ") == std::string_view::npos);
}

std::string OriginPolicy::refusal(std::string_view host, std::string_view origin) const {
  const auto allows = [&](const auto& matches) {
    return std::ranges::any_of(allowed_origins,
                               [&](const std::string& one) { return one == "*" || matches(lower_ascii(one)); });
  };
  const std::string name = name_of(host);
  if (is_on_loopback && !cannot_be_rebound(name) && name != lower_ascii(own_host) &&
      !allows([&](const std::string& one) { return name_of(authority_of(one)) == name; }))
    return "this server listens on loopback, and does not go by that Host";
  const bool is_own = origin.empty() || (!host.empty() && lower_ascii(authority_of(origin)) == lower_ascii(host));
  if (is_own || allows([&](const std::string& one) { return one == lower_ascii(origin); })) return {};
  return "pages of that Origin may not use this server";
}

}  // namespace nmt
