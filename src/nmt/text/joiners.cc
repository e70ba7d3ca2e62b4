#include "nmt/text/joiners.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <utility>

#include "nmt/text/placeholders.h"
#include "nmt/text/word_features.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

constexpr std::string_view kJoiner = "\uffed";
constexpr char kUnchanged = 'N';

// The label M says only that the case was mixed, and a first capital is the likeliest such form.
std::string with_case(std::string_view word, char label) {
  std::string cased;
  for_each_character(word, [&](std::string_view bytes, int code) {
    const bool raises = label == 'U' || (cased.empty() && (label == 'C' || label == 'M'));
    cased += raises && code >= 0 ? to_utf8(u_toupper(code)) : std::string(bytes);
  });
  return cased;
}

// Follows the placeholders with which the tokeniser marks the case of the next token, or of a run of tokens.
class CaseMarkup {
 public:
  // Returns whether the word is such a mark.
  bool read(std::string_view word) {
    const std::optional<Placeholder> mark = find_placeholder(word);
    if (!mark || mark->end - mark->begin != word.size() || mark->name.empty()) return false;
    const std::string_view kind = mark->name.substr(0, mark->name.size() - 1);
    if (kind == "mrk_case_modifier_") {
      next_ = mark->name.back();
    } else if (kind == "mrk_begin_case_region_" || kind == "mrk_end_case_region_") {
      next_ = region_ = kind == "mrk_begin_case_region_" ? mark->name.back() : kUnchanged;
    } else {
      return false;
    }
    return true;
  }

  char take_case() { return std::exchange(next_, region_); }

 private:
  char region_ = kUnchanged;
  char next_ = kUnchanged;
};

}  // namespace

bool is_case_feature(const Vocabulary& labels) {
  return std::ranges::all_of(std::span(labels.words()).subspan(kSpecialCount), [](const std::string& label) {
    return label.size() == 1 && std::string_view("CLMNU").find(label) != std::string_view::npos;
  });
}

std::string undo_tokenization(std::string_view line, bool has_case) {
  std::string text;
  CaseMarkup markup;
  bool binds_next = true;
  for (const std::string_view written : split_words(line)) {
    auto [word, labels] = LabelledToken(written);
    if (word.empty() || markup.read(word)) continue;
    const bool binds_left = word.starts_with(kJoiner);
    if (!std::exchange(binds_next, word.ends_with(kJoiner)) && !binds_left) text += ' ';
    if (binds_left) word.remove_prefix(kJoiner.size());
    if (word.ends_with(kJoiner)) word.remove_suffix(kJoiner.size());

    const char marked = markup.take_case();
    const char label = has_case && labels.size() > kLabelSeparator.size() ? labels[kLabelSeparator.size()] : marked;
    text += find_placeholder(word) ? std::string(word) : decode_escapes(with_case(word, label));
  }
  return text;
}

}  // namespace nmt
