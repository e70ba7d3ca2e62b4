#include "nmt/translate/html_requests.h"

#include <algorithm>

#include "nmt/base/errors.h"

namespace nmt {
namespace {

TextTranslation assemble_page(const HtmlPage& page, std::span<const TextTranslation> texts) {
  TextTranslation whole;
  std::size_t ranks = 1;
  for (const TextTranslation& text : texts) {
    whole.source.append(text.source);
    whole.matched_terms += text.matched_terms;
    for (const Notice& notice : text.notices) whole.note_once(notice.kind, "{}", notice.text);
    ranks = std::max(ranks, text.hypotheses.size());
  }
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    TextHypothesis& joined = whole.hypotheses.emplace_back();
    std::vector<std::string> parts;
    for (const TextTranslation& text : texts) {
      const TextHypothesis& part = text.shown_hypotheses()[std::min(rank, text.shown_hypotheses().size() - 1)];
      joined.add(part);
      parts.push_back(part.text);
    }
    joined.text = page.with(parts);
  }
  return whole;
}

}  // namespace

HtmlRequests::HtmlRequests(std::span<const TextRequest> requests) {
  for (const TextRequest& request : requests) {
    if (!request.prefix.empty()) throw Error("a prefix needs lines of text, and not HTML");
    for (const std::string& text : pages_.emplace_back(request.text).texts())
      texts_.push_back({text, "", request.terms, request.number, request.is_copied, request.reason_to_copy});
  }
}

std::vector<TextTranslation> HtmlRequests::assemble(std::span<const TextTranslation> translations) const {
  std::vector<TextTranslation> wholes;
  for (const HtmlPage& page : pages_) {
    wholes.push_back(assemble_page(page, translations.first(page.texts().size())));
    translations = translations.subspan(page.texts().size());
  }
  return wholes;
}

}  // namespace nmt
