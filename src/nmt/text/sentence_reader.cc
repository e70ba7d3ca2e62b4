#include "nmt/text/sentence_reader.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "nmt/base/errors.h"
#include "nmt/text/characters.h"

namespace nmt {
namespace {

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

bool is_space(utf8proc_int32_t code) {
  constexpr utf8proc_int32_t kNextLine = 0x85;
  const utf8proc_category_t category = utf8proc_category(code);
  return code == kNextLine || category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
         category == UTF8PROC_CATEGORY_ZP;
}

// Replaces Unicode spaces and bad bytes. Returns whether there were no bad bytes.
bool clean(std::string_view line, std::string& cleaned) {
  bool valid = true;
  for_each_character(line, [&](std::string_view bytes, int code) {
    valid = valid && code >= 0;
    cleaned += code < 0 ? "\xef\xbf\xbd" : is_space(code) ? " " : bytes;
  });
  return valid;
}

void compose(std::string& text) {
  utf8proc_uint8_t* composed = nullptr;
  const utf8proc_ssize_t length = utf8proc_map(bytes_of(text), std::ssize(text), &composed,
                                               static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(composed, std::free);
  if (length < 0) throw Error("cannot normalise text: {}", utf8proc_errmsg(length));
  text.assign(reinterpret_cast<const char*>(composed), length);
}

void split(std::string_view text, std::vector<std::string_view>& tokens) {
  const auto is_blank = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  const auto* start = std::find_if_not(text.begin(), text.end(), is_blank);
  while (start != text.end()) {
    const auto* end = std::find_if(start, text.end(), is_blank);
    tokens.emplace_back(start, end);
    start = std::find_if_not(end, text.end(), is_blank);
  }
}

}  // namespace

bool normalise_line(std::string_view line, std::string& normalised) {
  if (std::ranges::all_of(line, [](unsigned char c) { return c < 0x80; })) {
    normalised = line;
    return true;
  }
  normalised.clear();
  const bool valid = clean(line, normalised);
  compose(normalised);
  return valid;
}

bool SentenceReader::next() {
  tokens_.clear();
  const std::optional<std::string_view> line = lines_.next();
  if (!line) return false;

  if (!normalise_line(*line, text_) && invalid_lines_++ == 0) first_invalid_line_ = line_number();
  split(text_, tokens_);
  if (!tokens_.empty()) last_filled_line_ = line_number();
  return true;
}

std::int64_t SentenceReader::count_lines() {
  while (next()) {
  }
  return last_filled_line_;
}

std::string SentenceReader::describe_invalid_lines() const {
  return fmt::format("{}, line {}: not valid UTF-8 ({} of {} lines)", name(), first_invalid_line_, invalid_lines_,
                     line_number());
}

void SentenceReader::warn_of_invalid_lines(Log& log) const {
  if (invalid_lines_ > 0) log.warning("{}. The bad bytes are read as U+FFFD", describe_invalid_lines());
}

void SentenceReader::check_encoding(Log& log) const {
  if (invalid_lines_ * 100 > line_number()) {
    throw Error("{}. Convert the file first, for example with: iconv -f latin1 -t utf8", describe_invalid_lines());
  }
  warn_of_invalid_lines(log);
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  split(text, words);
  return words;
}

bool next_pair(SentenceReader& source, SentenceReader& target) {
  const bool has_source = source.next();
  const bool has_target = target.next();
  if (has_source == has_target) return has_source;

  const std::int64_t shared = (has_source ? target : source).line_number();
  const std::int64_t longer = (has_source ? source : target).count_lines();
  if (longer <= shared) return false;
  throw Error("{} has {} lines but {} has {}: the two sides must pair up line by line", source.name(),
              has_source ? longer : shared, target.name(), has_source ? shared : longer);
}

}  // namespace nmt
