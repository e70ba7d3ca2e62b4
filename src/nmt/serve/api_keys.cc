#include "nmt/serve/api_keys.h"

#include "nmt/base/errors.h"
#include "nmt/base/strings.h"
#include "nmt/io/sentence_reader.h"

namespace nmt {

ApiKeys::ApiKeys(const std::string& path) {
  if (path.empty()) return;
  for (SentenceReader reader(path); reader.next();) {
    if (const std::string_view key = trimmed(reader.line()); !key.empty()) keys_.emplace_back(key);
  }
  if (keys_.empty()) throw Error("-api_key_file {} has no key", path);
}

bool ApiKeys::admits(std::string_view key) const {
  bool found = keys_.empty();
  for (const std::string& own : keys_) {
    std::size_t difference = own.size() ^ key.size();
    for (std::size_t i = 0; i < key.size(); ++i) difference |= static_cast<unsigned char>(own[i % own.size()] ^ key[i]);
    found = found || difference == 0;
  }
  return found;
}

}  // namespace nmt
