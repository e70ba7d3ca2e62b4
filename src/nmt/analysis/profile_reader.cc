#include "nmt/analysis/profile_reader.h"

#include <algorithm>
#include <filesystem>

#include "nmt/analysis/json_log.h"
#include "nmt/analysis/log_reader.h"

namespace nmt {

Record parse_profile(const std::string& text, const std::string& path) {
  if (const std::optional<std::string> plain = json_log_as_text(text, path)) return parse_log(*plain, path);
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool is_json = first != std::string::npos && text[first] == '{';
  return is_json ? parse_record(text, path) : parse_log(text, path);
}

Record read_profile(const std::string& path) {
  File file = File::open(path);
  const std::string name = file.name();
  std::string text = read_profile_text(std::move(file));
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  // Web pages indent with no-break spaces.
  for (std::size_t at = 0; (at = text.find("\xc2\xa0", at)) != std::string::npos;) text[at] = text[at + 1] = ' ';
  Record record = parse_profile(text, name);
  record.name = printable(path == "-" ? name : std::filesystem::path(path).stem().string());
  return record;
}

}  // namespace nmt
