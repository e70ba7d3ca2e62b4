#include "nmt/document/html_parser.h"

#include <gumbo.h>
#include <re2/re2.h>

#include <algorithm>
#include <memory_resource>
#include <optional>
#include <span>

#include "nmt/base/errors.h"
#include "nmt/base/strings.h"

namespace nmt {
namespace {

constexpr int kMaxDepth = 512;  // Browsers stop nesting here too.

constexpr std::string_view kUntranslatedElements =
    " applet audio canvas code embed iframe kbd listing noembed noframes plaintext pre samp script style "
    "template"
    " textarea time tt var video xmp ";
constexpr std::string_view kUnseenElements = " script style template ";
constexpr std::string_view kTextAttributes = " alt aria-label placeholder title ";

// A tree whose memory goes all at once, since Gumbo's own way recurses as deep as the page is nested.
class GumboTree {
 public:
  explicit GumboTree(std::string_view html) {
    GumboOptions options = kGumboDefaultOptions;
    options.userdata = &memory_;
    options.allocator = [](void* memory, std::size_t bytes) {
      return static_cast<std::pmr::memory_resource*>(memory)->allocate(std::max<std::size_t>(bytes, 1));
    };
    options.deallocator = [](void* /*memory*/, void* /*block*/) {};
    options.max_errors = 0;
    output_ = gumbo_parse_with_options(&options, html.data(), html.size());
  }

  [[nodiscard]] const GumboNode& root() const { return *output_->root; }

 private:
  std::pmr::monotonic_buffer_resource memory_;
  const GumboOutput* output_;
};

template <class Item>
std::span<const Item* const> items_of(const GumboVector& vector) {
  return {reinterpret_cast<const Item* const*>(vector.data), vector.length};
}

bool is_element(const GumboNode& node) { return node.type == GUMBO_NODE_ELEMENT || node.type == GUMBO_NODE_TEMPLATE; }

std::optional<std::string> attribute_of(const GumboElement& element, const char* name) {
  const GumboAttribute* attribute = gumbo_get_attribute(&element.attributes, name);
  return attribute != nullptr ? std::optional(lower_ascii(attribute->value)) : std::nullopt;
}

// Children inherit whether they are translated, and may say otherwise.
bool is_translated(const GumboElement& element, bool inherited) {
  const std::optional<std::string> translate = attribute_of(element, "translate");
  if (translate == "no" || is_listed(gumbo_normalized_tagname(element.tag), kUntranslatedElements)) return false;
  if (translate == "yes" || translate == "") return true;
  return inherited && !is_listed("notranslate", ' ' + attribute_of(element, "class").value_or("") + ' ');
}

// Collects the pieces of a tree. Where they lie in the page is all that counts, so every other byte stays as it is.
class PieceFinder {
 public:
  explicit PieceFinder(std::string_view html) : html_(html) {}

  ParsedHtml find() {
    const GumboTree tree(html_);
    visit(tree.root(), /*translated=*/true, 0);
    // The parser may move or repeat what is misnested.
    std::ranges::stable_sort(found_, {}, &HtmlPiece::begin);
    std::size_t end = 0;
    for (const HtmlPiece& piece : found_) {
      if (piece.begin < end) continue;
      add_between({end, piece.begin}, HtmlPiece::Kind::empty_tag);
      piece.kind == HtmlPiece::Kind::text ? add_between(piece.range(), piece.kind) : parsed_.pieces.push_back(piece);
      end = piece.end;
    }
    add_between({end, html_.size()}, HtmlPiece::Kind::empty_tag);
    std::ranges::sort(parsed_.attributes, {}, &TextRange::begin);
    const auto repeated = std::ranges::unique(parsed_.attributes, {}, &TextRange::begin);
    parsed_.attributes.erase(repeated.begin(), repeated.end());
    return std::move(parsed_);
  }

 private:
  [[nodiscard]] TextRange range_of(GumboStringPiece piece) const {
    if (piece.length == 0) return {};
    const auto begin = static_cast<std::size_t>(piece.data - html_.data());
    return {std::min(begin, html_.size()), std::min(begin + piece.length, html_.size())};
  }

  void add(TextRange range, HtmlPiece::Kind kind, std::size_t pair = 0) {
    if (range.begin < range.end) found_.push_back({range, kind, pair});
  }

  // The parser passes over some tags, such as a cell's outside a table. They lie in its text or between its nodes.
  void add_between(TextRange range, HtmlPiece::Kind kind) {
    static const RE2 tag(R"re(<[A-Za-z/!?](?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*>?)re");
    const auto add_rest = [&](TextRange rest) {
      if (rest.begin < rest.end)
        parsed_.pieces.push_back({rest, trimmed(rest.of(html_)).empty() ? HtmlPiece::Kind::text : kind});
    };
    for (re2::StringPiece match;
         tag.Match({html_.data(), html_.size()}, range.begin, range.end, RE2::UNANCHORED, &match, 1);) {
      const TextRange found = range_of({match.data(), match.size()});
      add_rest({range.begin, found.begin});
      parsed_.pieces.push_back(
          {found, is_block_tag(found.of(html_)) ? HtmlPiece::Kind::block : HtmlPiece::Kind::empty_tag});
      range.begin = found.end;
    }
    add_rest(range);
  }

  // Returns whether the node holds anything to translate.
  bool visit(const GumboNode& node, bool translated, int depth) {
    if (depth > kMaxDepth) throw Error("the HTML is past the limit of {} nested elements", kMaxDepth);
    if (is_element(node)) return visit_element(node, translated, depth);
    const bool is_text = node.type == GUMBO_NODE_TEXT || node.type == GUMBO_NODE_WHITESPACE;
    add(range_of(node.v.text.original_text), !is_text     ? HtmlPiece::Kind::empty_tag
                                             : translated ? HtmlPiece::Kind::text
                                                          : HtmlPiece::Kind::block);
    return is_text && translated;
  }

  bool visit_element(const GumboNode& node, bool inherited, int depth) {
    using enum HtmlPiece::Kind;
    const GumboElement& element = node.v.element;
    const bool translated = is_translated(element, inherited);
    const TextRange start = range_of(element.original_tag);
    const TextRange end = range_of(element.original_end_tag);
    if (translated) add_attributes(element);

    const std::size_t first_child = found_.size();
    bool has_text = translated;
    for (const GumboNode* child : items_of<GumboNode>(element.children))
      has_text = visit(*child, translated, depth + 1) || has_text;

    const bool is_block = start.begin < start.end && is_block_tag(start.of(html_));
    if (!has_text && start.begin < start.end && (node.parse_flags & kRepeated) == 0) {
      TextRange whole{start.begin, std::max(start.end, end.end)};
      for (const HtmlPiece& piece : std::span(found_).subspan(first_child)) whole.end = std::max(whole.end, piece.end);
      found_.resize(first_child);
      add(whole, is_block                                                            ? block
                 : is_listed(gumbo_normalized_tagname(element.tag), kUnseenElements) ? empty_tag
                                                                                     : copied);
      return false;
    }
    const bool is_pair = start.begin < start.end && start.end <= end.begin && (node.parse_flags & kRepeated) == 0;
    add(start, is_block ? block : is_pair ? opening_tag : empty_tag, start.begin);
    add(end, is_block ? block : is_pair ? closing_tag : empty_tag, start.begin);
    return has_text;
  }

  void add_attributes(const GumboElement& element) {
    for (const GumboAttribute* attribute : items_of<GumboAttribute>(element.attributes)) {
      const TextRange value = range_of(attribute->original_value);
      if (is_listed(attribute->name, kTextAttributes) && *attribute->value != '\0' && value.begin < value.end)
        parsed_.attributes.push_back(value);
    }
    if (element.tag != GUMBO_TAG_META) return;
    const std::string content = attribute_of(element, "content").value_or("");
    const std::size_t at = content.find("charset=");
    const std::string charset =
        attribute_of(element, "charset").value_or(at == std::string::npos ? "utf" : content.substr(at));
    if (charset.find("utf") == std::string::npos) parsed_.declares_other_encoding = true;
  }

  // The parser opens a misnested element a second time, with the first one's tag.
  static constexpr unsigned kRepeated =
      GUMBO_INSERTION_RECONSTRUCTED_FORMATTING_ELEMENT | GUMBO_INSERTION_ADOPTION_AGENCY_CLONED;

  std::string_view html_;
  std::vector<HtmlPiece> found_;
  ParsedHtml parsed_;
};

}  // namespace

// Gumbo 0.10 fails assertions on some misplaced SVG and MathML, which would end the process. Both are copied whole
// anyway. So it gets each as a comment of the same length, and a tag without its partner under an unknown name.
ParsedHtml parse_html(std::string_view html) {
  static const RE2 foreign(R"re((?is)<svg[\s>].*?</svg\s*>|<math[\s>].*?</math\s*>)re");
  std::string safe(html);
  re2::StringPiece match;
  for (std::size_t at = 0; foreign.Match(safe, at, safe.size(), RE2::UNANCHORED, &match, 1); at += match.size()) {
    at = match.data() - safe.data();
    // A script may hold the start of one as a string.
    if (html.substr(at, match.size()).find("</script") != std::string_view::npos) continue;
    safe.replace(at, match.size(), "<?" + std::string(match.size() - 3, ' ') + '>');
  }
  RE2::GlobalReplace(&safe, "(?i)(</?)(?:s(vg)|m(ath))", R"(\1x\2\3)");
  return PieceFinder(safe).find();
}

// A title holds nothing but text and character references.
std::string decode_references(std::string_view text) {
  if (text.find('&') == std::string_view::npos) return std::string(text);
  std::string page = "<title>";
  for (const char byte : text) page += byte == '<' ? "&lt;" : std::string(1, byte);
  const GumboTree tree(page);
  const GumboNode* node = &tree.root();
  while (is_element(*node) && node->v.element.children.length > 0)
    node = items_of<GumboNode>(node->v.element.children)[0];
  return is_element(*node) ? "" : node->v.text.text;
}

}  // namespace nmt
