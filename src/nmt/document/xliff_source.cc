#include "nmt/document/xliff_source.h"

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

void XliffSource::add_content(const XmlNode& parent) {
  for (const XmlNode& child : parent.children) child.name.empty() ? add_text(child.text) : add_element(child);
}

void XliffSource::add_text(std::string_view text) {
  std::string& open = texts_.back();
  for_each_character(text, [&](std::string_view bytes, int /*code*/) {
    if (preserves_space_ || !is_ascii_space(bytes[0])) {
      open += as_plain_character(bytes);
    } else if (!open.ends_with(' ')) {
      open += ' ';
    }
  });
}

void XliffSource::add_element(const XmlNode& element) {
  const std::string_view name =
      element.name.starts_with(prefix_) ? std::string_view(element.name).substr(prefix_.size()) : "";
  const bool is_locked = element.attribute("translate") == "no" || element.attribute("mtype") == "protected";
  if (is_listed(name, " g pc mrk ") && !is_locked && element.content.end < element.end)
    return add_wrapper(element, element.attribute("mtype") == "seg");

  const bool opens = is_listed(name, " bpt bx sc sm ");
  MarkupRole role = MarkupRole::empty_tag;
  std::size_t pair = 0;
  if (opens || is_listed(name, " ept ex ec em ")) {
    const char* key = element.attributes.contains("startRef") ? "startRef"
                      : element.attributes.contains("rid")    ? "rid"
                                                              : "id";
    role = opens ? MarkupRole::opening_tag : MarkupRole::closing_tag;
    pair = pairs_.emplace(element.attribute(key), codes_.size()).first->second;
  } else if (is_locked || (is_listed(name, " x ph ") && !stands_for_markup(element))) {
    role = MarkupRole::word;
  }
  texts_.back() += numbered_markup(role, codes_.size(), pair);
  codes_.push_back({element.range()});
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
    codes_.push_back({tag, opens, first});
  };
  add_tag({element.begin, element.content.begin}, 1);
  add_content(element);
  add_tag({element.content.end, element.end}, -1);
}

std::optional<std::string> XliffSource::target(std::string_view xml, std::span<const std::string> translations,
                                               bool only_ascii) const {
  std::string content;
  std::vector<int> uses(codes_.size());
  std::vector<std::size_t> open;
  bool is_nested = true;
  const auto add_code = [&](std::size_t number) {
    if (number >= codes_.size()) return;
    const Code& code = codes_[number];
    ++uses[number];
    content += code.of(xml);
    if (code.opens > 0) open.push_back(code.element);
    if (code.opens >= 0) return;
    is_nested = is_nested && !open.empty() && open.back() == code.element;
    if (is_nested) open.pop_back();
  };
  for (std::size_t i = 0; i < texts_.size(); ++i) {
    if (i > 0) add_code(borders_[i - 1]);
    for_each_part(translations[i], [&](std::string_view text) { content += xml_escaped(text, only_ascii); }, add_code);
  }
  if (!is_nested || std::ranges::count(uses, 1) < std::ssize(uses)) return std::nullopt;
  return content;
}

}  // namespace nmt
