#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// OpenNMT's placeholders: the model sees ｟URL：a.example｠ as the one word ｟URL｠, and a translation gets the value
// back.
namespace nmt {

struct Placeholder {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string_view name;
  std::optional<std::string_view> value;
};

// Returns the first placeholder from that offset on. It closes within its token.
[[nodiscard]] std::optional<Placeholder> find_placeholder(std::string_view text, std::size_t from = 0);

template <class Visit>
void for_each_placeholder(std::string_view text, const Visit& visit) {
  for (std::optional<Placeholder> one = find_placeholder(text); one; one = find_placeholder(text, one->end))
    visit(*one);
}

// Throws if a bracket opens and does not close within its token.
void check_placeholders(std::string_view line);
[[nodiscard]] std::string without_values(std::string_view text);

// Turns each of the tokeniser's escapes, such as ％0020, into its character. Those below U+0020 stay.
[[nodiscard]] std::string decode_escapes(std::string_view text);

// The values that a source's placeholders carry to its translation. Of one name's, the last counts.
class PlaceholderValues {
 public:
  PlaceholderValues() = default;
  explicit PlaceholderValues(std::string_view source);

  // Replaces each placeholder by its own value, or else by that of its name. Each word of a value takes the token's
  // labels.
  [[nodiscard]] std::string fill(std::string_view text) const;
  // Tells of each value that a text would lack after `fill`.
  [[nodiscard]] std::vector<std::string> losses(std::string_view text) const;

 private:
  std::multimap<std::string, std::string> values_;
};

}  // namespace nmt
