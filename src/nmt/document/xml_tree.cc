#include "nmt/document/xml_tree.h"

#include <expat.h>
#include <re2/re2.h>

#include <algorithm>
#include <memory>

#include "nmt/base/errors.h"
#include "nmt/base/strings.h"

namespace nmt {
namespace {

// No exception may pass through Expat's frames, so a handler that finds a fault notes it and stops the parser.
class TreeBuilder {
 public:
  explicit TreeBuilder(const char* encoding) : parser_(XML_ParserCreate(encoding), XML_ParserFree) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), handler<&TreeBuilder::start_element>, handler<&TreeBuilder::end_element>);
    XML_SetCharacterDataHandler(parser_.get(), handler<&TreeBuilder::add_text>);
    XML_SetStartDoctypeDeclHandler(parser_.get(), handler<&TreeBuilder::check_doctype>);
    XML_SetSkippedEntityHandler(parser_.get(), handler<&TreeBuilder::refuse_entity>);
  }

  XmlNode parse(std::string_view bytes, const std::string& path) {
    if (XML_Parse(parser_.get(), bytes.data(), static_cast<int>(bytes.size()), 1) == XML_STATUS_OK)
      return std::move(open_[0].children.at(0));
    if (XML_GetErrorCode(parser_.get()) == XML_ERROR_UNKNOWN_ENCODING)
      fault_ = "its encoding is not read. Convert it first with: xmllint --encode UTF-8";
    if (fault_.empty())
      fault_ = fmt::format("not well-formed XML: {}", XML_ErrorString(XML_GetErrorCode(parser_.get())));
    throw Error("{}, line {}: {}", path, XML_GetCurrentLineNumber(parser_.get()), fault_);
  }

 private:
  template <auto method, typename... Arguments>
  static void handler(void* context, Arguments... arguments) {
    auto& self = *static_cast<TreeBuilder*>(context);
    try {
      if (self.fault_.empty()) (self.*method)(arguments...);
    } catch (const std::exception& error) {
      self.fault_ = error.what();
      XML_StopParser(self.parser_.get(), XML_FALSE);
    }
  }

  [[nodiscard]] TextRange current_bytes() const {
    const auto begin = static_cast<std::size_t>(XML_GetCurrentByteIndex(parser_.get()));
    return {begin, begin + XML_GetCurrentByteCount(parser_.get())};
  }

  void start_element(const char* name, const char** attributes) {
    constexpr std::size_t kMostLevels = 100;
    if (open_.size() > kMostLevels) throw Error("elements are nested past the limit of {} levels", kMostLevels);
    constexpr std::int64_t kMostElements = 1'000'000;  // With the texts between them, they take about 500 MB.
    if (++elements_ > kMostElements) throw Error("it is past the limit of {} elements", kMostElements);
    XmlNode& element = open_.emplace_back(XmlNode{current_bytes(), name});
    element.content.begin = element.end;
    element.line = static_cast<std::int64_t>(XML_GetCurrentLineNumber(parser_.get()));
    for (; *attributes != nullptr; attributes += 2) element.attributes[attributes[0]] = attributes[1];
  }

  void end_element(const char* /*name*/) {
    XmlNode element = std::move(open_.back());
    open_.pop_back();
    element.content.end = std::max(current_bytes().begin, element.content.begin);
    element.end = std::max(current_bytes().end, element.end);
    open_.back().children.push_back(std::move(element));
  }

  void add_text(const char* text, int length) {
    std::vector<XmlNode>& siblings = open_.back().children;
    if (siblings.empty() || !siblings.back().name.empty()) siblings.push_back({current_bytes()});
    siblings.back().text.append(text, length);
    siblings.back().end = current_bytes().end;
  }

  // Entities could expand without bound, or name other files. No translator's file declares any.
  void check_doctype(const char* /*name*/, const char* /*system_id*/, const char* /*public_id*/, int has_subset) const {
    if (has_subset != 0)
      throw Error(
          "it has declarations of its own, such as entities. Expand them first with: xmllint --noent --dropdtd");
  }
  void refuse_entity(const char* name, int /*is_parameter*/) const {
    throw Error("XML does not define the entity &{};", name);
  }

  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_;
  std::vector<XmlNode> open_{1};  // The first stands for the document.
  std::int64_t elements_ = 0;
  std::string fault_;
};

}  // namespace

std::string_view XmlNode::attribute(std::string_view key) const {
  const auto found = attributes.find(key);
  return found != attributes.end() ? std::string_view(found->second) : "";
}

bool XmlNode::is(std::string_view prefix, std::string_view names) const {
  return !name.empty() && name.starts_with(prefix) && is_listed(name.substr(prefix.size()), names);
}

const XmlNode* XmlNode::child(std::string_view child_name) const {
  const auto found = std::ranges::find(children, child_name, &XmlNode::name);
  return found != children.end() ? &*found : nullptr;
}

XmlTree parse_xml(std::string_view bytes, const std::string& path) {
  static const RE2 declared(R"(^(?:\xEF\xBB\xBF)?<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+))", RE2::Latin1);
  std::string encoding;
  RE2::PartialMatch(re2::StringPiece(bytes.data(), bytes.size()), declared, &encoding);
  encoding = lower_ascii(encoding);
  return {TreeBuilder(encoding.starts_with("utf") ? "UTF-8" : nullptr).parse(bytes, path), encoding};
}

}  // namespace nmt
