#include "nmt/document/glossary_file.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "nmt/base/numbers.h"
#include "nmt/io/csv_parser.h"
#include "nmt/io/sentence_reader.h"
#include "nmt/io/table_header.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

constexpr std::string_view kBars = "|||";

// Each row votes for its tab, or else for the first separator outside quotes. Terms hold more commas than semicolons,
// so a tie goes to the semicolon.
char separator_of(const std::vector<std::string>& lines) {
  if (!lines.empty() && lines[0].size() == 5 && lines[0].starts_with("sep=")) return lines[0].back();
  std::map<char, int> votes;
  for (std::string line : lines) {
    static const RE2 quoted(R"re("[^"]*")re");
    RE2::GlobalReplace(&line, quoted, "");
    const bool has_tab = line.find('\t') != std::string::npos || line.find(kBars) != std::string::npos;
    // A comma before a space is a term's own.
    std::size_t first = line.find_first_of(";,");
    if (first != std::string::npos && line.compare(first, 2, ", ") == 0 && line.find(';') != std::string::npos)
      first = line.find(';');
    if (!line.starts_with("# ") && (has_tab || first != std::string::npos)) ++votes[has_tab ? '\t' : line[first]];
  }
  return std::ranges::max({'\t', ';', ','}, {}, [&](char separator) { return votes[separator]; });
}

// A term may begin with # too, as in "# of items", and then has a target after it.
bool is_comment(std::string_view line, char separator) {
  if (!line.starts_with('#')) return line.size() == 5 && line.starts_with("sep=");
  return (separator != '\t' && line.starts_with("# ")) ||
         (line.find(separator) == std::string_view::npos && line.find(kBars) == std::string_view::npos);
}

class GlossaryRows {
 public:
  GlossaryRows(std::string file, std::vector<std::string> lines)
      : file_(std::move(file)), lines_(std::move(lines)), separator_(separator_of(lines_)) {}

  std::vector<Term> read(Log& log) {
    std::vector<Term> terms;
    LineFaults unfinished;
    HeaderColumns columns{0, 1};
    for (bool is_first = true; next_ < lines_.size();) {
      const auto number = static_cast<std::int64_t>(next_) + 1;
      std::vector<std::string> cells = next_row();
      if (std::ranges::all_of(cells, is_blank)) continue;
      cells.resize(std::max(cells.size(), std::ranges::max(columns) + 1));
      const Term row{std::string(trimmed(cells[columns[0]])), std::string(trimmed(cells[columns[1]]))};
      if (const std::optional<HeaderColumns> named =
              std::exchange(is_first, false) ? header_columns(std::vector<std::string_view>(cells.begin(), cells.end()))
                                             : std::nullopt) {
        columns = *named;
        log.info("{}, line {} is read as a header", file_, number);
      } else if (is_blank(row.source) || is_blank(row.target)) {
        unfinished.add(number,
                       "expected a source term and its target, with a tab, a comma or a semicolon between them");
      } else {
        check(terms.emplace_back(row), number);
      }
    }
    if (terms.empty()) unfinished.refuse_if_common(file_, unfinished.count(), "The file has no term");
    unfinished.warn(file_, std::ssize(lines_), "Those rows are skipped", log);
    return terms;
  }

 private:
  void check(const Term& term, std::int64_t number) const try { Glossary::check(term); } catch (const Error& error) {
    throw Error("{}, line {}: {}", file_, number, error.what());
  }

  std::vector<std::string> next_row() {
    const std::string& line = lines_[next_++];
    if (is_comment(trimmed(line), separator_)) return {};
    if (const std::size_t at = line.find(kBars); at != std::string::npos && line.find('\t') == std::string::npos) {
      const std::size_t target = at + kBars.size();
      return {line.substr(0, at), line.substr(target, line.find(kBars, target) - target)};
    }
    const std::vector<std::string_view> cells = split_at(line, separator_);
    const auto is_quoted = [](std::string_view cell) { return trimmed(cell).starts_with('"'); };
    return std::ranges::any_of(cells, is_quoted) ? quoted_row(cells)
                                                 : std::vector<std::string>(cells.begin(), cells.end());
  }

  // A quoted cell may go on over further lines. A line that is no CSV, such as "Stop" sign or "5 inch, has its quotes
  // as text.
  std::vector<std::string> quoted_row(const std::vector<std::string_view>& unquoted) {
    CsvParser parser(separator_, file_);
    const std::size_t second_line = next_;
    CsvParser::Outcome outcome = parser.add(lines_[next_ - 1]);
    while (outcome == CsvParser::Outcome::unfinished && next_ < lines_.size()) outcome = parser.add(lines_[next_++]);
    if (outcome != CsvParser::Outcome::row) next_ = second_line;
    const std::vector<std::string_view> cells = outcome == CsvParser::Outcome::row ? parser.cells() : unquoted;
    return {cells.begin(), cells.end()};
  }

  std::string file_;
  std::vector<std::string> lines_;
  char separator_;
  std::size_t next_ = 0;
};

}  // namespace

Glossary read_glossary(const std::string& path, Log& log) {
  SentenceReader reader(path);
  std::vector<std::string> lines;
  while (reader.next()) lines.push_back(reader.line());
  reader.check_encoding(log);

  Glossary glossary(GlossaryRows(reader.name(), std::move(lines)).read(log));
  if (const std::optional<std::string>& source = glossary.contradiction())
    log.warning("{} gives some terms two targets, such as '{}'. The later one counts", path, *source);
  if (glossary.size() == 0) log.warning("{} has no terms", path);
  log.info("Glossary: {} terms", with_commas(glossary.size()));
  return glossary;
}

}  // namespace nmt
