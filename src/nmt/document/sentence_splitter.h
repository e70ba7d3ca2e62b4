#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace nmt {

// Finds sentences by Unicode's rules, as ICU has them, and also in text that is tokenised and in lower case.
class SentenceSplitter {
 public:
  // `language` is a tag such as en or pt-BR, which picks the abbreviations. An empty one gets ICU's for English
  // and our own for all languages.
  explicit SentenceSplitter(const std::string& language);

  // Returns the offset just after the last visible character of each sentence but the last. Only the last may lack a
  // letter.
  [[nodiscard]] std::vector<std::size_t> sentence_ends(std::string_view text) const;

 private:
  struct Rules;

  std::shared_ptr<const Rules> rules_;
};

}  // namespace nmt
