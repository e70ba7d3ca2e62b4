#include "nmt/document/html_page.h"

#include <fmt/format.h>

#include <algorithm>

#include "nmt/base/strings.h"
#include "nmt/document/numbered_markup.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// Links that follow each other without a word between them are a menu, and no sentence.
std::span<const HtmlPiece> up_to_next_link(std::span<const HtmlPiece> run, std::string_view html) {
  using enum HtmlPiece::Kind;
  bool follows_link = false;
  for (const HtmlPiece& piece : run) {
    const bool is_link = piece.kind != text && is_listed(tag_name(piece.of(html)), " a label ");
    if (is_link && piece.kind == opening_tag && follows_link) return run.first(&piece - run.data());
    if (is_link) follows_link = piece.kind == closing_tag;
    if (follows_link && piece.kind == text)
      follows_link = find_letter(decode_references(piece.of(html))) == std::string::npos;
  }
  return run;
}

}  // namespace

HtmlPage::HtmlPage(std::string html) : html_(std::move(html)), parsed_(parse_html(html_)) {
  for (const TextRange value : parsed_.attributes) add_attribute(value);
  attribute_count_ = texts_.size();
  const auto is_block = [](const HtmlPiece& piece) { return piece.kind == HtmlPiece::Kind::block; };
  const std::vector<HtmlPiece>& pieces = parsed_.pieces;
  for (auto first = pieces.begin(); (first = std::find_if_not(first, pieces.end(), is_block)) != pieces.end();) {
    const std::span run = up_to_next_link({first, std::find_if(first, pieces.end(), is_block)}, html_);
    add_run(run);
    first += std::ssize(run);
  }
}

void HtmlPage::append_text(std::string_view escaped, std::string& text) {
  for_each_character(decode_references(escaped), [&](std::string_view bytes, int /*code*/) {
    if (!is_ascii_space(bytes[0])) {
      text += as_plain_character(bytes);
    } else if (!text.empty() && text.back() != ' ') {
      text += ' ';
    }
  });
}

void HtmlPage::add_attribute(TextRange value) {
  std::string_view written = value.of(html_);
  if (written.size() >= 2 && (written[0] == '"' || written[0] == '\'')) written = written.substr(1, written.size() - 2);
  std::string text;
  append_text(written, text);
  if (find_letter(text) == std::string::npos) return;
  texts_.emplace_back(trimmed(text));
  places_.push_back(value);
}

void HtmlPage::add_run(std::span<const HtmlPiece> run) {
  using enum HtmlPiece::Kind;
  std::string words;
  for (const HtmlPiece& piece : run) {
    if (piece.kind != text) {
      const MarkupRole role = piece.kind == opening_tag   ? MarkupRole::opening_tag
                              : piece.kind == closing_tag ? MarkupRole::closing_tag
                              : piece.kind == copied      ? MarkupRole::word
                                                          : MarkupRole::empty_tag;
      words += numbered_markup(role, &piece - parsed_.pieces.data(), piece.pair);
    } else {
      append_text(piece.of(html_), words);
    }
  }
  if (find_letter(words) == std::string::npos) return;
  texts_.emplace_back(trimmed(words));
  // The white space around a run is the page's layout.
  const std::string_view written = trimmed(TextRange{run.front().begin, run.back().end}.of(html_));
  const auto begin = static_cast<std::size_t>(written.data() - html_.data());
  places_.push_back({begin, begin + written.size()});
}

// A page that names another encoding than UTF-8 is read right only if it stays ASCII.
void HtmlPage::append_escaped(std::string_view text, bool is_attribute, std::string& page) const {
  constexpr int kNoBreakSpace = 0xA0;
  for_each_character(text, [&](std::string_view bytes, int code) {
    const char* name = code == '&'                   ? "&amp;"
                       : code == '<'                 ? "&lt;"
                       : code == '>'                 ? "&gt;"
                       : code == kNoBreakSpace       ? "&nbsp;"
                       : code == '"' && is_attribute ? "&quot;"
                                                     : nullptr;
    if (name != nullptr) {
      page += name;
    } else {
      page += bytes.size() > 1 && parsed_.declares_other_encoding ? fmt::format("&#{};", code) : std::string(bytes);
    }
  });
}

void HtmlPage::append_markup(TextRange range, std::span<const std::string> translations, std::string& page) const {
  const std::span attributes = std::span(places_).first(attribute_count_);
  for (auto value = std::ranges::lower_bound(attributes, range.begin, {}, &TextRange::begin);
       value != attributes.end() && value->end <= range.end; ++value) {
    if (value->begin < range.begin) continue;
    page.append(TextRange{range.begin, value->begin}.of(html_)) += '"';
    append_escaped(translations[value - attributes.begin()], /*is_attribute=*/true, page);
    page += '"';
    range.begin = value->end;
  }
  page += range.of(html_);
}

std::string HtmlPage::with(std::span<const std::string> translations) const {
  std::string page;
  std::size_t done = 0;
  for (std::size_t i = attribute_count_; i < places_.size(); ++i) {
    append_markup({done, places_[i].begin}, translations, page);
    done = places_[i].end;
    for_each_part(
        translations[i], [&](std::string_view text) { append_escaped(text, /*is_attribute=*/false, page); },
        [&](std::size_t piece) {
          if (piece < parsed_.pieces.size()) append_markup(parsed_.pieces[piece], translations, page);
        });
  }
  append_markup({done, html_.size()}, translations, page);
  return page;
}

}  // namespace nmt
