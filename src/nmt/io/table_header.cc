#include "nmt/io/table_header.h"

#include <algorithm>

#include "nmt/base/strings.h"
#include "nmt/unicode/language_names.h"

namespace nmt {

std::optional<HeaderColumns> named_columns(Words row) {
  const auto column_named = [&](std::string_view words) -> std::size_t {
    const auto begins_with_one = [&](std::string_view cell) {
      constexpr std::size_t kLongestHeading = 40;
      return cell.size() <= kLongestHeading && is_listed(cell.substr(0, cell.find_first_of(" _(")), words);
    };
    return std::ranges::find_if(row, begins_with_one, trimmed) - row.begin();
  };
  const HeaderColumns named{column_named(" source src term terms original "),
                            column_named(" target tgt trg translation translations ")};
  return std::ranges::max(named) < row.size() ? std::optional(named) : std::nullopt;
}

// "English" and "Englisch" name one language, and so are a pair.
std::optional<HeaderColumns> header_columns(Words row) {
  if (const std::optional<HeaderColumns> named = named_columns(row)) return named;
  const std::string source = language_named(row[0]);
  const std::string target = language_named(row[1]);
  return !source.empty() && !target.empty() && source != target ? std::optional(HeaderColumns{0, 1}) : std::nullopt;
}

}  // namespace nmt
