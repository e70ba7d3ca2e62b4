#include "nmt/data/xml_text.h"

#include <re2/re2.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "nmt/base/strings.h"
#include "nmt/io/line_reader.h"

namespace nmt {
namespace {

// A declaration that can be read as ASCII is not in UTF-16, whatever it says. Without a byte-order mark, UTF-16 is told
// by the zero beside its first bracket, as XML lays down.
std::string encoding_of(const std::string& start) {
  static const RE2 declared(R"(<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+))", RE2::Latin1);
  if (start.size() > 1 && (start[0] == '\0' || start[1] == '\0')) return start[0] == '\0' ? "UTF-16BE" : "UTF-16LE";
  std::string name;
  re2::StringPiece rest(start);
  return RE2::Consume(&rest, declared, &name) && !lower_ascii(name).starts_with("utf") ? name : "";
}

// Returns the code that a reference such as &#xB or &nbsp stands for, or 0.
int code_of(std::string_view reference) {
  static const std::map<std::string_view, int> entities{
      {"&nbsp", 0xA0},    {"&copy", 0xA9},    {"&laquo", 0xAB},    {"&shy", 0xAD},     {"&reg", 0xAE},
      {"&raquo", 0xBB},   {"&ndash", 0x2013}, {"&mdash", 0x2014},  {"&lsquo", 0x2018}, {"&rsquo", 0x2019},
      {"&ldquo", 0x201C}, {"&rdquo", 0x201D}, {"&hellip", 0x2026}, {"&euro", 0x20AC},  {"&trade", 0x2122}};
  if (!reference.starts_with("&#")) return entities.contains(reference) ? entities.at(reference) : 0;
  const bool is_hex = reference.starts_with("&#x");
  int code = 0;
  const char* end = reference.data() + reference.size();
  return std::from_chars(reference.data() + (is_hex ? 3 : 2), end, code, is_hex ? 16 : 10).ptr == end ? code : 0;
}

// Takes a reference off the text's start, and returns its code. Anything else is left, and gives 0.
int take_reference(std::string_view& text) {
  constexpr std::size_t kLongestReference = 12;
  const std::size_t end = text.substr(0, kLongestReference).find(';');
  const int code = end == std::string_view::npos ? 0 : code_of(text.substr(0, end));
  if (code != 0) text.remove_prefix(end + 1);
  return code;
}

bool is_forbidden_control(int code) { return code > 0 && code < ' ' && code != '\t' && code != '\n' && code != '\r'; }

std::string mended(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t plain = text.starts_with("<![CDATA[") ? text.find("]]>") : text.find_first_of("&<", 1);
    int code = text[0] == '&' ? take_reference(text) : 0;
    if (code == 0) {
      result += text.substr(0, plain);
      text.remove_prefix(std::min(plain, text.size()));
      continue;
    }
    if (std::string_view rest = text; U_IS_LEAD(code)) {
      const int trail = take_reference(rest);
      if (U_IS_TRAIL(trail)) std::tie(code, text) = std::pair(U16_GET_SUPPLEMENTARY(code, trail), rest);
    }
    result += is_forbidden_control(code) ? " " : fmt::format("&#{};", code);
  }
  std::ranges::replace_if(result, is_forbidden_control, ' ');
  return result;
}

}  // namespace

XmlText::XmlText(File file) : name_(file.name()), source_(decode(std::move(file))) {
  constexpr std::size_t kDeclarationBytes = 1000;
  while (!ended_ && text_.size() < kDeclarationBytes) read_more();
  const bool is_marked = text_.starts_with(kByteOrderMark);
  if (is_marked) text_.erase(0, kByteOrderMark.size());
  const auto start = std::ranges::find_if_not(text_, is_ascii_space);
  skipped_lines_ = static_cast<int>(std::count(text_.begin(), start, '\n'));
  text_.erase(text_.begin(), start);
  const std::string encoding = is_marked ? "" : encoding_of(text_);
  if (encoding.empty()) return;
  UErrorCode status = U_ZERO_ERROR;
  converter_.reset(ucnv_open(encoding.c_str(), &status), ucnv_close);
  if (U_FAILURE(status) != 0) throw Error("{}, line 1: the encoding {} is not known", name_, encoding);
  append_as_utf8(std::exchange(text_, {}));
}

void XmlText::append_as_utf8(std::string_view bytes) {
  // No encoding has more than two units of UTF-16 for a byte. The rest is for a character that was held back.
  std::u16string units(2 * (bytes.size() + 16), 0);
  char16_t* out = units.data();
  const char* in = bytes.data();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_toUnicode(converter_.get(), &out, out + units.size(), &in, in + bytes.size(), nullptr, 0, &status);
  if (U_FAILURE(status) != 0) throw Error("{}: its text cannot be converted: {}", name_, u_errorName(status));
  icu::UnicodeString(units.data(), static_cast<std::int32_t>(out - units.data())).toUTF8String(text_);
}

void XmlText::read_more() {
  std::string bytes;
  ended_ = !source_->read(bytes);
  converter_ ? append_as_utf8(bytes) : void(text_ += bytes);
}

std::string XmlText::next() {
  for (std::size_t searched = 1;; read_more()) {
    const std::size_t tag = std::string_view(text_).substr(std::min(searched, text_.size())).rfind('<');
    const bool is_full = ended_ || text_.size() > LineReader::kMaxLineBytes;
    if (is_full || tag != std::string_view::npos) {
      const std::size_t end = is_full ? text_.size() : searched + tag;
      const std::string piece = text_.substr(0, end);
      text_.erase(0, end);
      return mended(piece);
    }
    searched = std::max(searched, text_.size());
  }
}

}  // namespace nmt
