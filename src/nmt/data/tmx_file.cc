#include <expat.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <exception>
#include <memory>
#include <set>
#include <utility>

#include "nmt/base/errors.h"
#include "nmt/data/pair_formats.h"
#include "nmt/io/line_reader.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

constexpr int kMaxXmlDepth = 64;
constexpr std::int64_t kMaxXmlTokenBytes = std::int64_t{4} << 20U;  // Expat holds a whole tag or comment in memory.
constexpr std::size_t kMaxVariants = 1000;

std::string canonical_language(std::string tag) {
  std::ranges::replace(tag, '_', '-');
  return lower_ascii(tag);
}

// A translation unit has one variant for each language.
struct Variant {
  std::string language;
  std::string text;
};

// Takes a variant in exactly that language if there is one, and else one in a region of it, as en-GB is of en.
std::string take_text(std::vector<Variant>& variants, const std::string& language) {
  auto found = std::ranges::find(variants, language, &Variant::language);
  if (found == variants.end()) {
    found =
        std::ranges::find_if(variants, [&](const Variant& one) { return one.language.starts_with(language + '-'); });
  }
  if (found == variants.end()) return {};
  std::string text = std::move(found->text);
  variants.erase(found);
  return text;
}

class TmxParser {
 public:
  TmxParser(std::string name, const Languages& languages, const PairSink& sink)
      : name_(std::move(name)),
        languages_{canonical_language(languages.source), canonical_language(languages.target)},
        sink_(sink) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), handler<&TmxParser::start_element>, handler<&TmxParser::end_element>);
    XML_SetCharacterDataHandler(parser_.get(), handler<&TmxParser::add_text>);
    XML_SetEntityDeclHandler(parser_.get(), handler<&TmxParser::refuse_declaration>);
    XML_SetSkippedEntityHandler(parser_.get(), handler<&TmxParser::refuse_reference>);
  }

  void parse(std::string_view bytes, bool last) {
    const XML_Status status = XML_Parse(parser_.get(), bytes.data(), static_cast<int>(bytes.size()), last ? 1 : 0);
    if (failure_) std::rethrow_exception(failure_);
    if (status != XML_STATUS_OK) throw parse_failure();
    bytes_fed_ += std::ssize(bytes);
    bytes_parsed_ = std::max<std::int64_t>(bytes_parsed_, XML_GetCurrentByteIndex(parser_.get()));
    if (bytes_fed_ - bytes_parsed_ > kMaxXmlTokenBytes)
      throw fault(fmt::format("a tag or a comment is longer than the limit of {} bytes", kMaxXmlTokenBytes));
    if (last && !has_pairs_) {
      throw Error("{} has no unit in both -src_lang {} and -tgt_lang {}. Its languages are: {}", name_, languages_[0],
                  languages_[1],
                  seen_languages_.empty() ? "none" : fmt::format("{}", fmt::join(seen_languages_, ", ")));
    }
  }

 private:
  // An exception may not pass through Expat's frames, so it waits for `parse`.
  template <auto method, typename... Arguments>
  static void handler(void* context, Arguments... arguments) {
    auto& self = *static_cast<TmxParser*>(context);
    try {
      if (!self.failure_) (self.*method)(arguments...);
    } catch (...) {
      self.failure_ = std::current_exception();
      XML_StopParser(self.parser_.get(), XML_FALSE);
    }
  }

  void start_element(std::string_view element, const char** attributes) {
    // These hold the original document's formatting codes, and no text.
    constexpr std::array<std::string_view, 5> kCodes{"bpt", "ept", "it", "ph", "ut"};
    if (++depth_ > kMaxXmlDepth)
      throw fault(fmt::format("elements are nested past the limit of {} levels", kMaxXmlDepth));
    if (depth_ == 1 && element != "tmx") throw fault(fmt::format("this is not TMX, since its root is <{}>", element));
    if (segment_depth_ > 0) {
      after_placeholder_ = after_placeholder_ || element == "ph";
      if (code_depth_ == 0 && std::ranges::count(kCodes, element) > 0) code_depth_ = depth_;
    } else if (element == "tuv") {
      start_variant(attributes);
    } else if (element == "seg" && !variants_.empty()) {
      segment_depth_ = depth_;
    }
  }

  void start_variant(const char** attributes) {
    constexpr std::size_t kListedLanguages = 50;
    constexpr std::size_t kMaxTagBytes = 64;
    if (variants_.size() == kMaxVariants)
      throw fault(fmt::format("a unit is past the limit of {} languages", kMaxVariants));
    Variant& variant = variants_.emplace_back();
    for (; *attributes != nullptr; attributes += 2) {
      const std::string_view name = attributes[0];
      if (name == "xml:lang" || name == "lang")
        variant.language = canonical_language(std::string(std::string_view(attributes[1]).substr(0, kMaxTagBytes)));
    }
    if (seen_languages_.size() < kListedLanguages && !variant.language.empty())
      seen_languages_.insert(variant.language);
  }

  void end_element(std::string_view element) {
    if (element == "tu" && segment_depth_ == 0) end_unit();
    if (code_depth_ == depth_) code_depth_ = 0;
    if (segment_depth_ == depth_) segment_depth_ = 0;
    --depth_;
  }

  // The longer tag chooses first, so that en does not take the variant of en-GB.
  void end_unit() {
    std::array<std::string, 2> texts;
    const int first = languages_[1].size() > languages_[0].size() ? 1 : 0;
    for (const int side : {first, 1 - first}) texts.at(side) = take_text(variants_, languages_.at(side));
    variants_.clear();
    has_pairs_ = has_pairs_ || (!texts[0].empty() && !texts[1].empty());
    sink_(texts[0], texts[1], static_cast<std::int64_t>(XML_GetCurrentLineNumber(parser_.get())));
  }

  void add_text(const char* text, int length) {
    if (segment_depth_ == 0 || code_depth_ > 0) return;
    std::string& segment = variants_.back().text;
    // A placeholder often stands for a line break or a tab, which parts two words.
    if (std::exchange(after_placeholder_, false) && !segment.empty() &&
        std::ispunct(static_cast<unsigned char>(*text)) == 0)
      segment += ' ';
    if (segment.append(text, length).size() > LineReader::kMaxLineBytes)
      throw fault(fmt::format("a segment is longer than the limit of {} bytes", LineReader::kMaxLineBytes));
  }

  // Entities could expand without bound, or name other files. Translation memories declare none.
  void refuse_declaration(const char* entity, int, const char*, int, const char*, const char*, const char*,
                          const char*) const {
    throw fault(fmt::format(
        "it declares the entity {}, and none may be. Expand them first with: xmllint --noent --dropdtd", entity));
  }
  void refuse_reference(const char* entity, int /*is_parameter*/) const {
    throw fault(fmt::format("XML does not define the entity &{};. Write the character itself", entity));
  }

  [[nodiscard]] Error parse_failure() const {
    const XML_Error code = XML_GetErrorCode(parser_.get());
    if (code == XML_ERROR_UNKNOWN_ENCODING)
      return fault("its encoding is not UTF-8, UTF-16 or ISO-8859-1. Convert it with: xmllint --encode UTF-8");
    return fault(
        fmt::format("not well-formed XML at column {}: {}. Mend it there, or with: xmllint --recover",
                    XML_GetCurrentColumnNumber(parser_.get()) + 1,
                    code == XML_ERROR_INVALID_TOKEN ? "a character that may not stand there" : XML_ErrorString(code)));
  }

  [[nodiscard]] Error fault(std::string_view what) const {
    return Error("{}, line {}: {}", name_, XML_GetCurrentLineNumber(parser_.get()), what);
  }

  std::string name_;
  std::array<std::string, 2> languages_;
  const PairSink& sink_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{XML_ParserCreate(nullptr), XML_ParserFree};
  std::exception_ptr failure_;
  std::int64_t bytes_fed_ = 0;
  std::int64_t bytes_parsed_ = 0;

  int depth_ = 0;
  int segment_depth_ = 0;  // Outside a <seg> this depth is 0.
  int code_depth_ = 0;     // The outermost open code began at this depth, which is 0 outside any.
  std::vector<Variant> variants_;
  std::set<std::string> seen_languages_;
  bool after_placeholder_ = false;
  bool has_pairs_ = false;
};

}  // namespace

// Expat finds the encoding itself, from the byte-order mark and the declaration.
void read_tmx(File file, const Languages& languages, const PairSink& sink) {
  TmxParser parser(file.name(), languages, sink);
  const std::unique_ptr<ByteSource> source = decompress(std::move(file));
  for (bool more = true; more;) {
    std::string bytes;
    more = source->read(bytes);
    parser.parse(bytes, !more);
  }
}

}  // namespace nmt
