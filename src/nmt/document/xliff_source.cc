#include "nmt/document/xliff_source.h"

#include <re2/re2.h>

#include <algorithm>

#include "nmt/base/strings.h"
#include "nmt/document/numbered_markup.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// A placeholder is most often a value, which reads as a word. Angular names its tags only in their ids.
bool stands_for_markup(const XmlNode& code) {
  const std::string_view id = code.attribute("id");
  const std::string_view type = code.attribute(code.attributes.contains("ctype") ? "ctype" : "type");
  return is_listed(type, " lb pb image fmt ") || id.starts_with("START_") || id.starts_with("CLOSE_");
}

bool keeps_order(const XmlNode& code) { return is_listed(code.attribute("canReorder"), " no firstno "); }

std::string xml_escaped(std::string_view text, bool only_ascii) {
  std::string escaped;
  for_each_character(text, [&](std::string_view bytes, int code) {
    // A model with a piece for every byte can write characters that XML forbids.
    if ((code < ' ' && code != '\t' && code != '\n' && code != '\r') || code == 0xFFFE || code == 0xFFFF) return;
    if (code == '&' || code == '<' || code == '>') {
      escaped += code == '&' ? "&amp;" : code == '<' ? "&lt;" : "&gt;";
    } else {
      escaped += code == '\r' || (only_ascii && bytes.size() > 1) ? fmt::format("&#{};", code) : std::string(bytes);
    }
  });
  return escaped;
}

}  // namespace

XliffSource::XliffSource(const XmlNode& source, std::string_view prefix, bool preserves_space)
    : prefix_(prefix), preserves_space_(preserves_space) {
  add_content(source);
}

bool XliffSource::is_nested_message() const {
  static const RE2 start(R"(\{\s*\w+\s*,\s*(plural|select|selectordinal)\s*,)");
  return std::ranges::any_of(texts_, [](const std::string& text) { return RE2::PartialMatch(text, start); });
}

void XliffSource::add_content(const XmlNode& parent) {
  for (auto child = parent.children.begin(); child != parent.children.end(); ++child) {
    if (child->name.empty()) {
      add_text(child->text);
    } else if (is(*child, " sm ") && child->attribute("translate") == "no") {
      // All up to the marker's end is one code.
      const XmlNode& start = *child;
      child = std::find_if(child, parent.children.end() - 1, [&](const XmlNode& one) {
        return is(one, " em ") && one.attribute("startRef") == start.attribute("id");
      });
      texts_.back() += numbered_markup(MarkupRole::word, codes_.size());
      codes_.push_back({{start.begin, child + 1 == parent.children.end() ? parent.content.end : child->end}});
    } else {
      add_element(*child);
    }
  }
}

// Many tools leave xml:space out, so only the line ends of a pretty-printer, which indents, count as layout.
void XliffSource::add_text(std::string text) {
  static const RE2 indented(R"([ \t]*\n\s*[ \t])");
  if (!preserves_space_) RE2::GlobalReplace(&text, indented, " ");
  for_each_character(text, [&](std::string_view bytes, int /*code*/) { texts_.back() += as_plain_character(bytes); });
}

void XliffSource::add_element(const XmlNode& element) {
  const bool is_locked = element.attribute("translate") == "no" || element.attribute("mtype") == "protected";
  if (is(element, " g pc mrk ") && !is_locked && element.content.end < element.end)
    return add_wrapper(element, element.attribute("mtype") == "seg");

  const bool opens = is(element, " bpt bx sc sm ");
  MarkupRole role = MarkupRole::empty_tag;
  std::size_t pair = 0;
  if (opens || is(element, " ept ex ec em ")) {
    const char* key = element.attributes.contains("startRef") ? "startRef"
                      : element.attributes.contains("rid")    ? "rid"
                                                              : "id";
    role = opens ? MarkupRole::opening_tag : MarkupRole::closing_tag;
    pair = pairs_.emplace(element.attribute(key), codes_.size()).first->second;
  } else if (is_locked || (is(element, " x ph ") && !stands_for_markup(element))) {
    role = MarkupRole::word;
  }
  texts_.back() += numbered_markup(role, codes_.size(), pair);
  codes_.push_back({element.range(), 0, 0, keeps_order(element)});
}

void XliffSource::add_wrapper(const XmlNode& element, bool is_segment) {
  const std::size_t first = codes_.size();
  const auto add_tag = [&](TextRange tag, int opens) {
    if (is_segment) {
      borders_.push_back(codes_.size());
      texts_.emplace_back();
    } else {
      texts_.back() +=
          numbered_markup(opens > 0 ? MarkupRole::opening_tag : MarkupRole::closing_tag, codes_.size(), first);
    }
    codes_.push_back({tag, opens, first, keeps_order(element)});
  };
  add_tag({element.begin, element.content.begin}, 1);
  add_content(element);
  add_tag({element.content.end, element.end}, -1);
}

std::optional<std::string> XliffSource::target(std::string_view xml, std::span<const XliffTranslation> translations,
                                               bool only_ascii) const {
  if (std::ranges::any_of(translations, &XliffTranslation::is_copy)) return std::nullopt;
  std::string content;
  std::vector<std::size_t> ordered;
  std::vector<int> uses(codes_.size());
  std::vector<std::size_t> open;
  bool is_nested = true;
  const auto add_code = [&](std::size_t number) {
    if (number >= codes_.size()) return;
    const Code& code = codes_[number];
    ++uses[number];
    if (code.keeps_order) ordered.push_back(number);
    content += code.of(xml);
    if (code.opens > 0) open.push_back(code.element);
    if (code.opens >= 0) return;
    is_nested = is_nested && !open.empty() && open.back() == code.element;
    if (is_nested) open.pop_back();
  };
  for (std::size_t i = 0; i < texts_.size(); ++i) {
    if (i > 0) add_code(borders_[i - 1]);
    for_each_part(
        translations[i].text, [&](std::string_view text) { content += xml_escaped(text, only_ascii); }, add_code);
  }
  if (!is_nested || !std::ranges::is_sorted(ordered) || std::ranges::count(uses, 1) < std::ssize(uses))
    return std::nullopt;
  return content;
}

}  // namespace nmt
