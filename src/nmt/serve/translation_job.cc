#include "nmt/serve/translation_job.h"

#include "nmt/translate/translation_json.h"

namespace nmt {

Glossary request_terms(nlohmann::json terms, bool is_html) {
  constexpr std::size_t kMaxTermBytes = 200;
  for (const auto& [source, target] : terms.items()) {
    if (!target.is_string()) continue;
    auto& text = target.get_ref<std::string&>();
    if (std::max(source.size(), text.size()) > kMaxTermBytes)
      throw HttpError(413, "a term is past the limit of {} bytes", kMaxTermBytes);
    if (is_html) escape_brackets(text);
  }
  return terms_of(terms);
}

}  // namespace nmt
