#include <expat.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <exception>
#include <map>
#include <memory>
#include <ranges>
#include <utility>

#include "nmt/base/errors.h"
#include "nmt/base/strings.h"
#include "nmt/data/pair_formats.h"
#include "nmt/data/xml_text.h"
#include "nmt/io/line_faults.h"
#include "nmt/io/line_reader.h"
#include "nmt/unicode/language_names.h"

namespace nmt {
namespace {

constexpr int kMaxXmlDepth = 64;
constexpr std::int64_t kMaxXmlTokenBytes = std::int64_t{4} << 20U;  // Expat holds a whole tag or comment in memory.
constexpr std::size_t kMaxVariants = 1000;
constexpr int kMaxDeclaredAttributes = 200;  // TMX's own DTD has about 80.

std::string canonical_language(std::string tag) {
  std::ranges::replace(tag, '_', '-');
  return lower_ascii(tag);
}

// A translation unit has one variant for each language.
struct Variant {
  std::string language;
  std::string text;
  std::array<int, 2> fits{};  // [source, target]
};

// Says how well a variant's tag serves for the wanted one: 3 if it is the same, 2 if it names a region of it, as en-GB
// does of en, and 1 if it leaves the region open or spells the language in another way. Another region gives 0.
int fit_of(const std::string& wanted, const std::string& tag, ReadingRules rules) {
  if (tag == wanted) return 3;
  if (tag.starts_with(wanted + '-')) return 2;
  if (rules < ReadingRules::v2) return 0;
  const bool both_have_regions = wanted.find('-') != std::string::npos && tag.find('-') != std::string::npos;
  return language_match(wanted, tag) > (both_have_regions ? 1 : 0) ? 1 : 0;
}

// Returns where the next unit begins, or the text's end.
std::size_t find_unit(std::string_view text) {
  for (std::size_t at = 0; (at = text.find("<tu", at)) != std::string_view::npos; ++at) {
    if (at + 3 < text.size() && (text[at + 3] == '>' || is_ascii_space(text[at + 3]))) return at;
  }
  return text.size();
}

class TmxParser {
 public:
  TmxParser(std::string name, std::int64_t first_line, const PairChoice& choice, const PairSink& sink)
      : name_(std::move(name)),
        languages_{canonical_language(choice.languages.source), canonical_language(choice.languages.target)},
        rules_(choice.rules),
        sink_(sink),
        line_(first_line) {
    start_parser();
  }

  // The text goes to Expat unit by unit, so that a new parser can take over at the one after a fault.
  void parse(std::string_view text) {
    while (!text.empty()) {
      const std::string_view part = text.substr(0, 1 + find_unit(text.substr(1)));
      // A comment or a CDATA section that is left open would swallow the units after it.
      if (unit_line_ > 0 && !is_skipping_ && rules_ >= ReadingRules::v2 && find_unit(part) == 0) {
        is_skipping_ = true;
        drop_unit("the unit has not ended where the next begins", unit_line_);
      }
      has_ended_ = has_ended_ || part.find("</tmx") != std::string_view::npos;
      if (is_skipping_ && find_unit(part) == 0) {
        start_parser();
        feed("<tmx><body>");
      }
      if (!is_skipping_) feed(part);
      line_ += std::ranges::count(part, '\n');
      text.remove_prefix(part.size());
    }
  }

  void finish(Log& log) {
    if (is_skipping_ && !has_ended_) throw fault("not well-formed XML: the file is cut off");
    if (!is_skipping_ && XML_Parse(parser_.get(), "", 0, 1) != XML_STATUS_OK) throw fault(parse_failure());
    if (failure_) std::rethrow_exception(failure_);
    const std::int64_t all = units_ + damaged_.count();
    if (pairs_ == 0 || damaged_.count() > std::max<std::int64_t>(all / 10, 10))
      damaged_.refuse_if_common(name_, all, "So many are damaged that its encoding may not be the declared one",
                                "units");
    const std::string tags =
        seen_languages_.empty() ? "none" : fmt::format("{}", fmt::join(std::views::keys(seen_languages_), ", "));
    if (pairs_ == 0) {
      throw Error("{} has no unit in both -src_lang {} and -tgt_lang {}. Its languages are: {}", name_, languages_[0],
                  languages_[1], tags);
    }
    damaged_.warn(name_, all, "Those units are dropped", log, "units");
    if (lacking_ > 0) {
      log.info("{}: {} of {} units lack -src_lang {} or -tgt_lang {}. Its languages are: {}", name_, lacking_, units_,
               languages_[0], languages_[1], tags);
    }
  }

 private:
  void start_parser() {
    parser_.reset(XML_ParserCreate("UTF-8"));
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), handler<&TmxParser::start_element>, handler<&TmxParser::end_element>);
    XML_SetCharacterDataHandler(parser_.get(), handler<&TmxParser::add_text>);
    XML_SetEntityDeclHandler(parser_.get(), handler<&TmxParser::refuse_declaration>);
    XML_SetAttlistDeclHandler(parser_.get(), handler<&TmxParser::count_attribute>);
    XML_SetSkippedEntityHandler(parser_.get(), handler<&TmxParser::note_unknown_entity>);
    first_line_ = line_;
    unit_line_ = bytes_fed_ = bytes_parsed_ = depth_ = segment_depth_ = code_depth_ = 0;
    is_skipping_ = after_placeholder_ = false;
    variants_.clear();
    unknown_entity_.clear();
  }

  void feed(std::string_view bytes) {
    const XML_Status status = XML_Parse(parser_.get(), bytes.data(), static_cast<int>(bytes.size()), 0);
    if (failure_) std::rethrow_exception(failure_);
    if (status != XML_STATUS_OK) {
      if (depth_ == 0) throw fault(parse_failure());
      is_skipping_ = true;
      return drop_unit(parse_failure(), current_line());
    }
    bytes_fed_ += std::ssize(bytes);
    bytes_parsed_ = std::max<std::int64_t>(bytes_parsed_, XML_GetCurrentByteIndex(parser_.get()));
    if (bytes_fed_ - bytes_parsed_ > kMaxXmlTokenBytes)
      throw fault(fmt::format("a tag or a comment is longer than the limit of {} bytes", kMaxXmlTokenBytes));
  }

  void drop_unit(std::string_view reason, std::int64_t line) {
    damaged_.add(line, reason);
    sink_("", "", line);
  }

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
    } else if (element == "tu") {
      unit_line_ = current_line();
    } else if (element == "tuv") {
      start_variant(attributes);
    } else if (element == "seg" && !variants_.empty()) {
      segment_depth_ = depth_;
    }
  }

  void start_variant(const char** attributes) {
    constexpr std::size_t kMaxTagBytes = 64;
    if (variants_.size() == kMaxVariants)
      throw fault(fmt::format("a unit is past the limit of {} languages", kMaxVariants));
    Variant& variant = variants_.emplace_back();
    for (; *attributes != nullptr; attributes += 2) {
      const std::string_view name = attributes[0];
      if (name == "xml:lang" || name == "lang")
        variant.language = canonical_language(std::string(std::string_view(attributes[1]).substr(0, kMaxTagBytes)));
    }
    variant.fits = fits_of(variant.language);
  }

  std::array<int, 2> fits_of(const std::string& tag) {
    constexpr std::size_t kListedLanguages = 50;
    if (const auto seen = seen_languages_.find(tag); seen != seen_languages_.end()) return seen->second;
    const std::array fits{fit_of(languages_[0], tag, rules_), fit_of(languages_[1], tag, rules_)};
    if (seen_languages_.size() < kListedLanguages && !tag.empty()) seen_languages_[tag] = fits;
    return fits;
  }

  void end_element(std::string_view element) {
    if (element == "tu" && segment_depth_ == 0) end_unit();
    if (code_depth_ == depth_) code_depth_ = 0;
    if (segment_depth_ == depth_) segment_depth_ = 0;
    --depth_;
  }

  // The side that fits better chooses first, so that neither en nor en-US takes the variant of en-GB from that.
  void end_unit() {
    unit_line_ = 0;
    std::vector<Variant> variants = std::exchange(variants_, {});
    if (!unknown_entity_.empty())
      return drop_unit(fmt::format("XML does not define the entity &{};", std::exchange(unknown_entity_, {})),
                       current_line());
    const auto best = [&](int side) {
      return std::ranges::max_element(variants, {}, [&](const Variant& one) { return one.fits.at(side); });
    };
    const auto rank = [&](int side) {
      return std::pair(variants.empty() ? 0 : best(side)->fits.at(side), languages_.at(side).size());
    };
    std::array<std::string, 2> texts;
    int found = 0;
    const int first = rank(1) > rank(0) ? 1 : 0;
    for (const int side : {first, 1 - first}) {
      if (rank(side).first == 0) continue;
      texts.at(side) = std::move(best(side)->text);
      variants.erase(best(side));
      ++found;
    }
    ++units_;
    if (found < 2) ++lacking_;
    if (!texts[0].empty() && !texts[1].empty()) ++pairs_;
    sink_(texts[0], texts[1], current_line());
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
  // Expat goes through all of an element's declared attributes at each of its tags.
  void count_attribute(const char* /*element*/, const char* /*name*/, const char* /*type*/, const char* /*value*/,
                       int /*is_required*/) {
    if (++declared_attributes_ > kMaxDeclaredAttributes)
      throw fault(fmt::format("it declares attributes past the limit of {}", kMaxDeclaredAttributes));
  }

  void note_unknown_entity(const char* entity, int /*is_parameter*/) {
    if (segment_depth_ > 0) unknown_entity_ = entity;
  }

  [[nodiscard]] std::string parse_failure() const {
    const XML_Error code = XML_GetErrorCode(parser_.get());
    return fmt::format("not well-formed XML: {}", code == XML_ERROR_INVALID_TOKEN
                                                      ? "a character that may not stand there"
                                                      : XML_ErrorString(code));
  }

  [[nodiscard]] std::int64_t current_line() const {
    return first_line_ - 1 + static_cast<std::int64_t>(XML_GetCurrentLineNumber(parser_.get()));
  }

  [[nodiscard]] Error fault(std::string_view what) const {
    return Error("{}, line {}: {}", name_, current_line(), what);
  }

  std::string name_;
  std::array<std::string, 2> languages_;
  ReadingRules rules_;
  const PairSink& sink_;
  std::int64_t line_;            // The text has been handed over up to this line.
  std::int64_t first_line_ = 1;  // The current parser began at this line.
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{nullptr, XML_ParserFree};
  std::exception_ptr failure_;
  std::int64_t bytes_fed_ = 0;
  std::int64_t bytes_parsed_ = 0;

  int depth_ = 0;
  int segment_depth_ = 0;  // Outside a <seg> this depth is 0.
  int code_depth_ = 0;     // The outermost open code began at this depth, which is 0 outside any.
  std::vector<Variant> variants_;
  std::map<std::string, std::array<int, 2>> seen_languages_;  // Each tag has its fits.
  std::string unknown_entity_;
  bool after_placeholder_ = false;
  std::int64_t unit_line_ = 0;  // The open unit began at this line, which is 0 outside any.
  bool has_ended_ = false;
  bool is_skipping_ = false;  // The parser has failed, and the next unit has not begun.
  int declared_attributes_ = 0;
  std::int64_t units_ = 0;
  std::int64_t lacking_ = 0;
  std::int64_t pairs_ = 0;
  LineFaults damaged_;
};

}  // namespace

void read_tmx(File file, const PairChoice& choice, const PairSink& sink, Log& log) {
  const std::string name = file.name();
  XmlText text(std::move(file));
  TmxParser parser(name, 1 + text.skipped_lines(), choice, sink);
  for (std::string piece; !(piece = text.next()).empty();) parser.parse(piece);
  parser.finish(log);
}

}  // namespace nmt
