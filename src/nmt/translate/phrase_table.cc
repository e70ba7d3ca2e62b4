#include "nmt/translate/phrase_table.h"

#include "nmt/base/errors.h"
#include "nmt/io/sentence_reader.h"

namespace nmt {

PhraseTable read_phrase_table(const std::string& path, TextRules rules, Log& log) {
  constexpr std::string_view kSeparator = "|||";
  PhraseTable table;
  SentenceReader reader(path);
  while (reader.next()) {
    const std::string text = normalise(reader.line(), rules);
    if (text.empty()) continue;
    const std::string_view line = text;
    const std::size_t at = line.find(kSeparator);
    const std::string_view rest = at == std::string_view::npos ? "" : line.substr(at + kSeparator.size());
    const std::vector<std::string_view> source = split_words(line.substr(0, at));
    const std::string target = join_words(split_words(rest));
    if (source.size() != 1 || target.empty() || rest.find(kSeparator) != std::string_view::npos) {
      throw Error("{}, line {}: expected 'one_token|||its translation'", reader.name(), reader.line_number());
    }
    table[std::string(source[0])] = target;
  }
  reader.warn_of_faults(log);
  return table;
}

}  // namespace nmt
