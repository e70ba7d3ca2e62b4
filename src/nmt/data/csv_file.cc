#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "nmt/data/pair_formats.h"
#include "nmt/data/table_rows.h"
#include "nmt/io/csv_parser.h"
#include "nmt/io/sentence_reader.h"

namespace nmt {
namespace {

struct Separator {
  char character;
  const char* name;
};

// Sentences hold more commas than semicolons, and no tabs, so a tie goes to the earlier one.
constexpr std::array<Separator, 3> kSeparators{{{'\t', "tab"}, {';', "semicolon"}, {',', "comma"}}};

// Counts the rows that have the most common number of cells, if that is two or more.
int regular_rows(const std::vector<std::string>& lines, CsvParser parser) {
  std::map<std::size_t, int> widths;
  int most = 0;
  for (const std::string& line : lines) {
    if (parser.add(line) == CsvParser::Outcome::row && parser.cells().size() >= 2)
      most = std::max(most, ++widths[parser.cells().size()]);
  }
  return most;
}

// Excel may name the separator in a first line such as "sep=;".
const Separator* declared_separator(const std::vector<std::string>& lines) {
  const auto* found = std::ranges::find_if(kSeparators, [&](const Separator& separator) {
    return !lines.empty() && lines[0] == std::string("sep=") + separator.character;
  });
  return found == kSeparators.end() ? nullptr : found;
}

std::vector<std::string> first_lines(SentenceReader& reader) {
  constexpr std::size_t kSampledLines = 200;
  std::vector<std::string> sample;
  while (sample.size() < kSampledLines && reader.next()) sample.push_back(reader.line());
  return sample;
}

// The reader has already given the lines of `sample`.
void read_quoted_rows(SentenceReader& reader, const std::vector<std::string>& sample, Separator separator,
                      const PairChoice& choice, const PairSink& sink, Log& log) {
  CsvParser parser(separator.character, reader.name());
  TableRows rows(reader.name(), separator.name, choice, sink, log);
  std::int64_t row_line = declared_separator(sample) != nullptr ? 2 : 1;
  std::int64_t next_line = row_line;
  LineFaults joined;
  const auto may_hide_rows = [&](std::string_view cell) {
    return cell.find('\n') != std::string_view::npos && cell.find(separator.character) != std::string_view::npos;
  };
  const auto add = [&](const std::string& line) {
    ++next_line;
    const CsvParser::Outcome outcome = parser.add(line);
    if (outcome == CsvParser::Outcome::unfinished) return;
    if (outcome == CsvParser::Outcome::too_long) {
      throw Error("{}, line {}: a quoted cell is longer than the limit of {} bytes, or its quote is never closed",
                  reader.name(), row_line, LineReader::kMaxLineBytes);
    }
    if (outcome == CsvParser::Outcome::row && next_line > row_line + 1 &&
        std::ranges::any_of(parser.cells(), may_hide_rows))
      joined.add(row_line, "a quoted cell spans lines that could be rows", next_line - row_line);
    outcome == CsvParser::Outcome::row ? rows.add(parser.cells(), row_line)
                                       : rows.drop(row_line, next_line - row_line,
                                                   "a quote is not closed, or one inside a quoted cell is not doubled");
    row_line = next_line;
  };
  std::for_each(sample.begin() + (row_line - 1), sample.end(), add);
  while (reader.next()) add(reader.line());
  if (row_line < next_line) rows.drop(row_line, next_line - row_line, "a quote is never closed");
  reader.check_encoding(log);
  rows.finish(reader.line_number());
  joined.warn(reader.name(), reader.line_number(), "They are read as one pair. If the quote is a stray one, remove it",
              log);
}

}  // namespace

void read_csv(File file, const PairChoice& choice, const PairSink& sink, Log& log) {
  SentenceReader reader(std::move(file));
  const std::vector<std::string> sample = first_lines(reader);
  const Separator* declared = declared_separator(sample);
  const Separator separator = declared != nullptr ? *declared : std::ranges::max(kSeparators, {}, [&](Separator one) {
    return regular_rows(sample, CsvParser(one.character, reader.name()));
  });
  read_quoted_rows(reader, sample, separator, choice, sink, log);
}

}  // namespace nmt
