#pragma once

#include <string>

#include "nmt/base/json.h"

namespace nmt {

// Puts data where a page has /*data*/. Without a "<", no text can end the script that holds it. The page must set
// texts only as text.
[[nodiscard]] inline std::string with_page_data(std::string page, const nlohmann::json& data) {
  std::string escaped;
  for (const char letter : dump_json(data)) letter == '<' ? escaped += "\\u003c" : escaped += letter;
  constexpr std::string_view kPlace = "/*data*/";
  return page.replace(page.find(kPlace), kPlace.size(), escaped);
}

}  // namespace nmt
