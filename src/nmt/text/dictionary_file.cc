#include "nmt/text/dictionary_file.h"

#include <algorithm>

#include "nmt/base/errors.h"
#include "nmt/text/sentence_reader.h"

namespace nmt {
namespace {

bool is_count(std::string_view text) { return text.find_first_not_of("0123456789") == std::string_view::npos; }

}  // namespace

Vocabulary read_dictionary(const std::string& path, Log& log) {
  SentenceReader reader(path);
  Vocabulary vocabulary;
  std::array<bool, kSpecialCount> listed{};
  std::int64_t entries = 0;
  bool numbered = false;
  while (reader.next()) {
    const Words fields = reader.tokens();
    if (fields.empty()) continue;
    const auto fault = [&](const std::string& what) {
      return Error("{}, line {}: {}", reader.name(), reader.line_number(), what);
    };
    if (++entries == 1) numbered = fields.size() > 1;
    const bool has_shape = numbered ? fields.size() == 2 || fields.size() == 3 : fields.size() == 1;
    if (!has_shape || !std::all_of(fields.begin() + 1, fields.end(), is_count)) {
      throw fault(numbered ? "expected a word, its id, and perhaps its count"
                           : "expected one word, as on the first line");
    }
    if (numbered && fields[1] != std::to_string(entries)) {
      throw fault(fmt::format("expected the id {}, not {}: ids count up from 1", entries, fields[1]));
    }
    if (numbered && entries <= kSpecialCount && fields[0] != kSpecialWords[entries - 1]) {
      throw fault(fmt::format("id {} belongs to {}", entries, kSpecialWords[entries - 1]));
    }
    const auto special = std::ranges::find(kSpecialWords, fields[0]) - kSpecialWords.begin();
    const int before = vocabulary.size();
    if (special < kSpecialCount ? std::exchange(listed[special], true) : vocabulary.add(fields[0]) != before) {
      throw fault(fmt::format("'{}' is there twice", fields[0]));
    }
    if (vocabulary.size() > kMaxVocabulary) throw fault(fmt::format("past the limit of {} words", kMaxVocabulary));
  }
  reader.check_encoding(log);
  if (vocabulary.size() == kSpecialCount) throw Error("{} lists no words", reader.name());
  return vocabulary;
}

void write_dictionary(const std::string& path, const Vocabulary& vocabulary) {
  std::string text;
  for (WordId id = 0; id < vocabulary.size(); ++id) text += fmt::format("{} {}\n", vocabulary.words()[id], id + 1);
  write_file(path, text);
}

}  // namespace nmt
