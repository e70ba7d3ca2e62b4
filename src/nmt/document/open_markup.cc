#include "nmt/document/open_markup.h"

#include <array>
#include <utility>

#include "nmt/base/strings.h"

namespace nmt {

bool OpenMarkup::takes(std::string_view line) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kStartsAndEnds{{{"<script>", "</script"},
                                                                                         {"<script ", "</script"},
                                                                                         {"<style>", "</style"},
                                                                                         {"<style ", "</style"},
                                                                                         {"<pre>", "</pre"},
                                                                                         {"<!--", "-->"},
                                                                                         {"~~~", "~~~"},
                                                                                         {"```", "```"}}};
  const std::string lower = lower_ascii(trimmed(line));
  if (!awaited_.empty()) {
    if (lower.find(awaited_) != std::string::npos) awaited_ = {};
    return true;
  }
  for (const auto& [start, end] : kStartsAndEnds) {
    if (lower.starts_with(start) && lower.find(end, start.size()) == std::string::npos) awaited_ = end;
  }
  return !awaited_.empty();
}

}  // namespace nmt
