#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nmt {

// The keys that let a client translate.
class ApiKeys {
 public:
  // An empty path admits everyone. A file must have a key.
  explicit ApiKeys(const std::string& path);

  // Its time does not tell how much of a key was right.
  [[nodiscard]] bool admits(std::string_view key) const;

 private:
  std::vector<std::string> keys_;
};

}  // namespace nmt
