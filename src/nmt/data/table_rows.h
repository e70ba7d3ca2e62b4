#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "nmt/data/pair_formats.h"
#include "nmt/io/line_faults.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {

// Picks the pairs out of the rows of a TSV or CSV file, and counts the rows that hold none.
class TableRows {
 public:
  // `separator` is the name of what lies between two cells, such as "tab".
  TableRows(std::string file, std::string separator, const PairChoice& choice, const PairSink& sink, Log& log);

  void add(Words cells, std::int64_t line);
  // Drops a row that could not be cut into cells.
  void drop(std::int64_t line, std::int64_t lines, std::string_view fault);
  // Warns of the dropped rows, and throws if they are over 1% of the file's lines.
  void finish(std::int64_t lines) const;

 private:
  void look_for_header(Words cells, std::int64_t line);
  [[nodiscard]] bool takes_header(Words cells);
  void pass_on(std::string_view source, std::string_view target, std::int64_t line);
  void warn_of_header(std::string_view source, std::string_view target);
  [[nodiscard]] std::string fault_in(Words cells) const;
  [[nodiscard]] Error missing_header() const;

  std::string file_;
  std::string separator_;
  const Columns& columns_;
  bool picks_columns_;  // Otherwise a row must have just two.
  ReadingRules rules_;
  const PairSink& sink_;
  Log& log_;
  std::optional<std::array<std::size_t, 2>> places_;  // Named columns have no places until the header is found.
  std::size_t header_width_ = 0;
  std::size_t first_width_ = 0;
  std::string first_row_;
  std::string possible_header_;
  std::int64_t rows_ = 0;
  std::int64_t blank_rows_ = 0;  // These wait for a filled row, since the blank ones at the end do not count.
  LineFaults dropped_;
  LineFaults ragged_;
};

}  // namespace nmt
