#include "nmt/text/placeholders.h"

#include <charconv>
#include <set>

#include "nmt/base/errors.h"
#include "nmt/text/token_survey.h"
#include "nmt/text/word_features.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

constexpr std::string_view kPlaceholderStart = "\uff5f";
constexpr std::string_view kPlaceholderEnd = "\uff60";
constexpr std::string_view kValueMark = "\uff1a";
constexpr std::string_view kEscapeMark = "\uff05";
constexpr std::string_view kTokenEnds = " \t\n\v\f\r";

// The model's output has the name as its vocabulary does.
std::string name_of(const Placeholder& placeholder) { return normalise(placeholder.name, TextRules::v3); }

std::string_view labels_at(std::string_view text, std::size_t offset) {
  return LabelledToken(text.substr(offset, text.find_first_of(kTokenEnds, offset) - offset)).labels;
}

}  // namespace

std::optional<Placeholder> find_placeholder(std::string_view text, std::size_t from) {
  while ((from = text.find(kPlaceholderStart, from)) != std::string_view::npos) {
    const std::size_t first = from + kPlaceholderStart.size();
    std::size_t last = first;
    while (last < text.size() && kTokenEnds.find(text[last]) == std::string_view::npos &&
           !text.substr(last).starts_with(kPlaceholderEnd)) {
      ++last;
    }
    if (text.substr(last).starts_with(kPlaceholderEnd)) {
      const std::string_view inside = text.substr(first, last - first);
      const std::size_t mark = inside.find(kValueMark);
      Placeholder found{from, last + kPlaceholderEnd.size(), inside.substr(0, mark)};
      if (mark != std::string_view::npos) found.value = inside.substr(mark + kValueMark.size());
      return found;
    }
    from = last;
  }
  return std::nullopt;
}

void check_placeholders(std::string_view line) {
  for (std::size_t at = 0; (at = line.find(kPlaceholderStart, at)) != std::string_view::npos;) {
    const std::optional<Placeholder> next = find_placeholder(line, at);
    if (!next || next->begin != at) {
      throw Error("the placeholder '{}' does not close within its token. A space inside one is written {}0020",
                  shown_token(line.substr(at, line.find_first_of(kTokenEnds, at) - at)), kEscapeMark);
    }
    at = next->end;
  }
}

std::string without_values(std::string_view text) {
  std::string hidden;
  std::size_t done = 0;
  for_each_placeholder(text, [&](const Placeholder& one) {
    hidden.append(text, done, one.begin - done).append(kPlaceholderStart).append(one.name).append(kPlaceholderEnd);
    done = one.end;
  });
  return hidden.append(text, done);
}

std::string decode_escapes(std::string_view text) {
  constexpr int kDigits = 4;
  std::string decoded;
  for (std::size_t at = 0; (at = text.find(kEscapeMark)) != std::string_view::npos;) {
    decoded += text.substr(0, at);
    text.remove_prefix(at + kEscapeMark.size());
    unsigned code = 0;
    const std::string digits(text.substr(0, kDigits));
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr;
    const bool is_escape =
        end - digits.data() == kDigits && !is_in(static_cast<int>(code), {{0, 0x1F}, {0xD800, 0xDFFF}});
    decoded += is_escape ? to_utf8(static_cast<int>(code)) : std::string(kEscapeMark);
    if (is_escape) text.remove_prefix(kDigits);
  }
  return decoded.append(text);
}

PlaceholderValues::PlaceholderValues(std::string_view source) {
  for_each_placeholder(source, [&](const Placeholder& one) {
    if (one.value) values_.emplace(name_of(one), *one.value);
  });
}

std::string PlaceholderValues::fill(std::string_view text) const {
  std::string filled;
  std::size_t done = 0;
  for_each_placeholder(text, [&](const Placeholder& one) {
    const auto [first, end] = values_.equal_range(name_of(one));
    if (!one.value && first == end) return;
    filled.append(text, done, one.begin - done);
    for (const char byte : decode_escapes(one.value ? *one.value : std::prev(end)->second))
      filled.append(byte == ' ' ? labels_at(text, one.end) : "") += byte;
    done = one.end;
  });
  return filled.append(text, done);
}

std::vector<std::string> PlaceholderValues::losses(std::string_view text) const {
  std::set<std::pair<std::string, std::string>> kept;
  for_each_placeholder(text, [&](const Placeholder& one) {
    const auto [first, end] = values_.equal_range(name_of(one));
    if (first != end) kept.emplace(first->first, one.value ? *one.value : std::prev(end)->second);
  });
  std::vector<std::string> lost;
  for (const auto& [name, value] : values_) {
    if (!kept.emplace(name, value).second) continue;
    lost.push_back(fmt::format("the translation lacks '{}', the value of the placeholder {}{}",
                               shown_token(decode_escapes(value)), shown_token(name),
                               values_.count(name) > 1 ? ", whose name is there twice" : ""));
  }
  return lost;
}

}  // namespace nmt
