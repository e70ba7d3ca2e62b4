#pragma once

#include <span>
#include <vector>

#include "nmt/document/html_page.h"
#include "nmt/translate/translation_types.h"

namespace nmt {

// Turns requests of HTML into requests for the texts that they show, and the translations of those back into pages.
class HtmlRequests {
 public:
  explicit HtmlRequests(std::span<const TextRequest> requests);

  [[nodiscard]] const std::vector<TextRequest>& texts() const { return texts_; }
  // Returns a translation for each page. Its k-th hypothesis is made of each text's k-th.
  [[nodiscard]] std::vector<TextTranslation> assemble(std::span<const TextTranslation> translations) const;

 private:
  std::vector<HtmlPage> pages_;
  std::vector<TextRequest> texts_;
};

}  // namespace nmt
