#include <csv.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "nmt/data/pair_formats.h"
#include "nmt/data/table_rows.h"
#include "nmt/io/sentence_reader.h"

namespace nmt {
namespace {

// Cuts lines into rows of cells with libcsv. It is strict, since a lax parser lets one stray quote swallow the lines
// after it.
class CsvParser {
 public:
  enum class Outcome : std::uint8_t { row, unfinished, malformed };

  explicit CsvParser(char separator) : separator_(separator) { start(); }
  ~CsvParser() { csv_free(&parser_); }
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;

  // A row is unfinished while a quoted cell goes on in the next line. After a malformed one the next line starts
  // afresh.
  Outcome add(std::string line) {
    const bool starts_row = row_bytes_ == 0;
    if (starts_row) cells_.clear();
    line += '\n';
    row_bytes_ += line.size();
    row_ended_ = false;
    const bool parsed = csv_parse(&parser_, line.data(), line.size(), take_cell, end_row, this) == line.size();
    if (out_of_memory_ || csv_error(&parser_) == CSV_ENOMEM) throw std::bad_alloc();
    if (parsed && !row_ended_ && row_bytes_ <= LineReader::kMaxLineBytes) return Outcome::unfinished;
    row_bytes_ = 0;
    if (parsed && row_ended_) return Outcome::row;
    csv_free(&parser_);
    start();
    return starts_row && take_unquoted(line) ? Outcome::row : Outcome::malformed;
  }

  [[nodiscard]] std::vector<std::string_view> cells() const { return {cells_.begin(), cells_.end()}; }

 private:
  void start() {
    csv_init(&parser_, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&parser_, separator_);
    csv_set_blk_size(&parser_, 4096);
    // By default a tab counts as a space, and a CR inside a line ends the row.
    csv_set_space_func(&parser_, [](unsigned char byte) -> int { return byte == ' ' ? 1 : 0; });
    csv_set_term_func(&parser_, [](unsigned char byte) -> int { return byte == '\n' ? 1 : 0; });
  }

  // In a row where no cell starts with a quote, a quote can only be text, as in: a 5" nail.
  bool take_unquoted(std::string_view line) {
    const std::vector<std::string_view> plain = split_at(line, separator_);
    cells_.assign(plain.begin(), plain.end());
    return std::ranges::none_of(plain, [](std::string_view cell) { return trimmed(cell).starts_with('"'); });
  }

  static void take_cell(void* data, std::size_t size, void* context) noexcept {
    auto& self = *static_cast<CsvParser*>(context);
    try {
      self.cells_.emplace_back(size == 0 ? "" : static_cast<const char*>(data), size);
    } catch (const std::bad_alloc&) {
      self.out_of_memory_ = true;
    }
  }
  static void end_row(int /*terminator*/, void* context) noexcept {
    static_cast<CsvParser*>(context)->row_ended_ = true;
  }

  char separator_;
  csv_parser parser_{};
  std::vector<std::string> cells_;
  std::size_t row_bytes_ = 0;
  bool row_ended_ = false;
  bool out_of_memory_ = false;
};

struct Separator {
  char character;
  const char* name;
};

// Sentences hold more commas than semicolons, and no tabs, so a tie goes to the earlier one.
constexpr std::array<Separator, 3> kSeparators{{{'\t', "tab"}, {';', "semicolon"}, {',', "comma"}}};

// Counts the rows that have the most common number of cells, if that is two or more.
int regular_rows(const std::vector<std::string>& lines, char separator) {
  CsvParser parser(separator);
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

}  // namespace

void read_csv(File file, const Columns& columns, const PairSink& sink, Log& log) {
  constexpr std::size_t kSampledLines = 200;
  SentenceReader reader(std::move(file));
  std::vector<std::string> sample;
  while (sample.size() < kSampledLines && reader.next()) sample.push_back(reader.line());
  const Separator* declared = declared_separator(sample);
  const Separator separator = declared != nullptr ? *declared : std::ranges::max(kSeparators, {}, [&](Separator one) {
    return regular_rows(sample, one.character);
  });

  CsvParser parser(separator.character);
  TableRows rows(reader.name(), separator.name, columns, sink, log);
  std::int64_t row_line = declared != nullptr ? 2 : 1;
  std::int64_t next_line = row_line;
  LineFaults joined;
  const auto may_hide_rows = [&](std::string_view cell) {
    return cell.find('\n') != std::string_view::npos && cell.find(separator.character) != std::string_view::npos;
  };
  const auto add = [&](const std::string& line) {
    ++next_line;
    const CsvParser::Outcome outcome = parser.add(line);
    if (outcome == CsvParser::Outcome::unfinished) return;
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

}  // namespace nmt
