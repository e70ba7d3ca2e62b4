#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nmt {

// Returns the number that the whole text spells, in any locale.
template <typename Number>
[[nodiscard]] std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// Formats a count of 58121320 as "58,121,320".
[[nodiscard]] inline std::string with_commas(std::uint64_t count) {
  return fmt::format("{}", fmt::group_digits(count));
}

// Formats 37.4e12 and "FLOP" as "37.4 TFLOP".
[[nodiscard]] inline std::string with_prefix(double amount, std::string_view unit) {
  std::string_view prefixes = " kMGTPE";
  for (; amount >= 999.5 && prefixes.size() > 1; amount /= 1000) prefixes.remove_prefix(1);
  return fmt::format("{:.3g} {}{}", amount, prefixes.substr(0, prefixes[0] == ' ' ? 0 : 1), unit);
}

// Formats an estimate of 400 seconds as "6.7 minutes".
[[nodiscard]] inline std::string format_duration(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 7200) return fmt::format("{:.1f} minutes", seconds / 60);
  return fmt::format("{:.1f} hours", seconds / 3600);
}

// Gives at least three digits, and never an exponent.
[[nodiscard]] inline std::string format_rounded(double value) {
  const double size = std::abs(value);
  const int zeros = size > 1e-9 && size < 1 ? static_cast<int>(-std::log10(size)) : 0;
  return fmt::format("{:.{}f}", value, size >= 100 ? 1 : size >= 1 ? 2 : std::max(4, zeros + 3));
}

// Gives two decimals as OpenNMT does, but a diverged run must not make a file name of 300 digits.
[[nodiscard]] inline std::string format_score(double score) {
  return score < 1e15 ? fmt::format("{:.2f}", score) : fmt::format("{:.2e}", score);
}

}  // namespace nmt
