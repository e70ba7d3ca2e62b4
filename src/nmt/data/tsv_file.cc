#include <algorithm>
#include <utility>

#include "nmt/data/pair_formats.h"
#include "nmt/data/table_rows.h"
#include "nmt/io/sentence_reader.h"

namespace nmt {
namespace {

bool is_quoted(std::string_view cell) { return cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"'); }

bool has_doubled_quotes(std::string_view cell) {
  return is_quoted(cell) && cell.substr(1, cell.size() - 2).find("\"\"") != std::string_view::npos;
}

}  // namespace

void read_tsv(File file, const Columns& columns, const PairSink& sink, Log& log) {
  SentenceReader reader(std::move(file));
  TableRows rows(reader.name(), "tab", columns, sink, log);
  LineFaults doubled;
  LineFaults all_quoted;
  while (reader.next()) {
    const std::vector<std::string_view> cells = split_at(reader.line(), '\t');
    if (std::ranges::any_of(cells, has_doubled_quotes)) doubled.add(reader.line_number(), "a cell is quoted as in CSV");
    if (std::ranges::all_of(cells, is_quoted)) all_quoted.add(reader.line_number(), "every cell is quoted as in CSV");
    rows.add(cells, reader.line_number());
  }
  reader.check_encoding(log);
  rows.finish(reader.line_number());
  // Dialogue stands in quotes too, but not on most lines.
  const LineFaults& quoted = 2 * all_quoted.count() > reader.line_number() ? all_quoted : doubled;
  quoted.warn(reader.name(), reader.line_number(),
              "The quotes are read as text. -train_csv and -valid_csv read quoted cells, also between tabs", log);
}

}  // namespace nmt
