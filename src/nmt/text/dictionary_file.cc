#include "nmt/text/dictionary_file.h"

#include <algorithm>
#include <utility>

#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/io/output_stream.h"
#include "nmt/io/sentence_reader.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

bool is_count(std::string_view text) { return text.find_first_not_of("0123456789") == std::string_view::npos; }

// Other toolkits number their special words differently, so reading their files as they are would shift ids in silence.
// `first` and `second` are the file's first two lines.
void refuse_foreign_form(const std::string& path, const std::string& first, const std::string& second) {
  const auto refuse = [&](std::string_view form, std::string_view command) {
    throw Error("{0} is {1}. Make a list of words from it with: {2} {0} > words.txt", path, form, command);
  };
  const auto print_keys = [](std::string_view load) {
    return fmt::format(R"(python3 -c 'import sys, {}; print(*{}(open(sys.argv[1])), sep="\n")')",
                       load.substr(0, load.find('.')), load);
  };
  const std::string start = first + second;
  const bool is_json = (start.starts_with("[\"") || start.starts_with("{\"")) &&
                       (start.find("\",") != std::string::npos || start.find("\":") != std::string::npos);
  if (is_json) refuse(start[0] == '[' ? "a JSON list" : "a JSON object", print_keys("json.load"));

  const std::vector<std::string_view> fields = split_words(first);
  if (fields.size() != 2 || !number_in<double>(fields[1]) || fields[0] == kSpecialWords[kPad]) return;
  if (fields[0].ends_with(':') && fields[1] == "0") refuse("a YAML vocabulary of Marian", print_keys("yaml.safe_load"));
  const bool is_sentencepiece = fields[1] == "0" && fields[0].starts_with('<');
  refuse(is_sentencepiece ? "a .vocab file of SentencePiece"
                          : "a list of words with counts or with other ids than OpenNMT's",
         "awk '{print $1}'");
}

}  // namespace

Vocabulary read_dictionary(const std::string& path, Log& log) {
  SentenceReader reader(path);
  // Words keep their invisible characters, since two that differ only in those have two ids.
  const auto next_entry = [&] {
    std::string line;
    while (line.empty() && reader.next()) line = normalise(reader.line(), TextRules::v1);
    return std::pair(line, reader.line_number());
  };
  auto entry = next_entry();
  auto following = next_entry();
  refuse_foreign_form(reader.name(), entry.first, following.first);

  Vocabulary vocabulary;
  std::array<bool, kSpecialCount> listed{};
  std::int64_t entries = 0;
  bool numbered = false;
  for (; !entry.first.empty(); entry = std::exchange(following, next_entry())) {
    const std::vector<std::string_view> fields = split_words(entry.first);
    const auto fault = [&](const std::string& what) {
      return Error("{}, line {}: {}", reader.name(), entry.second, what);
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
