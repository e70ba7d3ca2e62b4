#include <algorithm>
#include <deque>
#include <utility>

#include "nmt/base/strings.h"
#include "nmt/data/pair_formats.h"
#include "nmt/data/table_rows.h"
#include "nmt/io/sentence_reader.h"

// In TSV a quote is text, but a spreadsheet writes it with the quotes of CSV. A row is split at its tabs in any case,
// so a stray quote never costs another row.
namespace nmt {
namespace {

bool is_quoted(std::string_view cell) {
  if (cell.size() < 2 || !cell.starts_with('"') || !cell.ends_with('"')) return false;
  const std::vector<std::string_view> parts = split_at(cell.substr(1, cell.size() - 2), '"');
  for (std::size_t i = 1; i < parts.size(); i += 2) {
    if (!parts[i].empty() || i + 1 == parts.size()) return false;
  }
  return true;
}

bool has_only_quoted_quotes(std::string_view cell) {
  return cell.find('"') == std::string_view::npos || is_quoted(cell);
}

bool ends_in_open_quote(std::string_view row) {
  const std::string_view last = row.substr(row.rfind('\t') + 1);
  return last.starts_with('"') && std::ranges::count(last, '"') % 2 == 1;
}

struct TsvRow {
  std::string text;
  std::int64_t line = 0;
};

// Gives a file's lines, with those joined that a line break within a quoted cell has parted.
class TsvLines {
 public:
  TsvLines(SentenceReader& reader, bool joins) : reader_(reader), joins_(joins) {}

  std::optional<TsvRow> next() {
    if (!has_ahead(0)) return std::nullopt;
    TsvRow row{std::move(ahead_.front()), ++line_};
    ahead_.pop_front();
    if (joins_ && ends_in_open_quote(row.text)) join_rest(row.text);
    if (!row.text.empty()) tabs_ = std::ranges::count(row.text, '\t');
    return row;
  }

 private:
  bool has_ahead(std::size_t index) {
    if (index == ahead_.size() && reader_.next()) ahead_.push_back(reader_.line());
    return index < ahead_.size();
  }

  // The lines are one row only if that is quoted without a fault, and as wide as the row before it.
  void join_rest(std::string& row) {
    constexpr std::size_t kMostBreaks = 30;
    std::string joined = row;
    std::size_t taken = 0;
    for (; taken < kMostBreaks && ends_in_open_quote(joined) && has_ahead(taken); ++taken)
      joined += '\n' + ahead_[taken];
    if (joined.size() > LineReader::kMaxLineBytes || (tabs_ && std::ranges::count(joined, '\t') != *tabs_) ||
        !std::ranges::all_of(split_at(joined, '\t'), has_only_quoted_quotes))
      return;
    row = std::move(joined);
    ahead_.erase(ahead_.begin(), ahead_.begin() + static_cast<std::ptrdiff_t>(taken));
    line_ += static_cast<std::int64_t>(taken);
  }

  SentenceReader& reader_;
  bool joins_;
  std::deque<std::string> ahead_;
  std::int64_t line_ = 0;
  std::optional<std::ptrdiff_t> tabs_;  // The last row had so many.
};

// Dialogue stands in quotes too, but doubles none and stays on its line.
bool is_surely_quoted(std::string_view cell) {
  return is_quoted(cell) && (std::ranges::count(cell, '"') > 2 || cell.find('\n') != std::string_view::npos);
}

// A spreadsheet quotes every cell that holds a quote, and some quote those with a comma, or all. Dialogue is neither on
// most lines nor wherever a comma is.
bool is_from_spreadsheet(const std::vector<TsvRow>& rows) {
  int quoted = 0;
  int plain = 0;
  int plain_with_comma = 0;
  int quoted_with_comma = 0;
  bool is_sure = false;
  for (const TsvRow& row : rows) {
    for (const std::string_view cell : split_at(row.text, '\t')) {
      if (!has_only_quoted_quotes(cell)) return false;
      if (!cell.empty()) ++(is_quoted(cell) ? quoted : plain);
      if (cell.find(',') != std::string_view::npos) ++(is_quoted(cell) ? quoted_with_comma : plain_with_comma);
      is_sure = is_sure || is_surely_quoted(cell);
    }
  }
  return is_sure || quoted > plain || (quoted > 2 && quoted_with_comma == quoted && plain_with_comma == 0);
}

std::string unquoted(std::string_view cell) {
  std::string text;
  for (std::size_t i = 1; i + 1 < cell.size(); i += cell[i] == '"' ? 2 : 1) text += cell[i];
  return text;
}

}  // namespace

void read_tsv(File file, const PairChoice& choice, const PairSink& sink, Log& log) {
  constexpr std::size_t kSampledRows = 200;
  SentenceReader reader(std::move(file));
  const bool unquotes = choice.rules >= ReadingRules::v2;
  TsvLines lines(reader, unquotes);
  std::vector<TsvRow> sample;
  while (std::optional<TsvRow> row = lines.next()) {
    sample.push_back(std::move(*row));
    if (sample.size() == kSampledRows) break;
  }
  const auto loses_quotes = is_from_spreadsheet(sample) ? is_quoted : is_surely_quoted;

  TableRows rows(reader.name(), "tab", choice, sink, log);
  const auto add = [&](const TsvRow& row) {
    std::vector<std::string> cells;
    for (const std::string_view cell : split_at(row.text, '\t'))
      cells.push_back(unquotes && loses_quotes(cell) ? unquoted(cell) : std::string(cell));
    rows.add(std::vector<std::string_view>(cells.begin(), cells.end()), row.line);
  };
  std::ranges::for_each(sample, add);
  while (const std::optional<TsvRow> row = lines.next()) add(*row);
  reader.check_encoding(log);
  rows.finish(reader.line_number());
}

}  // namespace nmt
