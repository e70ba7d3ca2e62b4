#include "nmt/data/table_rows.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "nmt/base/numbers.h"
#include "nmt/io/table_header.h"

namespace nmt {
namespace {

constexpr std::string_view kAdvice =
    "-tsv_columns A B picks two columns by number or by the header's names. -train_tsv reads cells between tabs, "
    "-train_csv a spreadsheet's, and -train_tmx a translation memory";

// Returns the place that a column's number stands for, from 0.
std::optional<std::size_t> numbered_place(std::string_view column) {
  const std::size_t number = number_in<std::size_t>(column).value_or(0);
  return number > 0 ? std::optional(number - 1) : std::nullopt;
}

std::optional<std::size_t> place_in_header(const std::string& column, Words header) {
  if (const auto place = numbered_place(column)) return place;
  const auto name_of = [](std::string_view cell) { return normalise(cell, TextRules::latest); };
  auto found = std::ranges::find(header, name_of(column), name_of);
  if (found == header.end())
    found =
        std::ranges::find(header, lower_ascii(name_of(column)), [&](auto cell) { return lower_ascii(name_of(cell)); });
  return found == header.end() ? std::nullopt : std::optional<std::size_t>(found - header.begin());
}

bool is_identifier(std::string_view cell) {
  constexpr std::size_t kMaxBytes = 24;
  const auto is_letter = [](unsigned char byte) {
    return byte >= 0x80 || std::isalnum(byte) != 0 || byte == '_' || byte == '-';
  };
  return cell.size() > 1 && cell.size() <= kMaxBytes && std::ranges::all_of(cell, is_letter);
}

// Spreadsheets pad their rows with empty cells.
std::size_t filled_width(Words cells) {
  std::size_t width = cells.size();
  while (width > 0 && is_blank(cells[width - 1])) --width;
  return width;
}

}  // namespace

TableRows::TableRows(std::string file, std::string separator, const PairChoice& choice, const PairSink& sink, Log& log)
    : file_(std::move(file)),
      separator_(std::move(separator)),
      columns_(choice.columns),
      picks_columns_(!columns_.empty()),
      rules_(choice.rules),
      sink_(sink),
      log_(log) {
  const auto source = columns_.empty() ? 0 : numbered_place(columns_.at(0));
  const auto target = columns_.empty() ? 1 : numbered_place(columns_.at(1));
  if (source && target) places_ = {*source, *target};
}

void TableRows::add(Words cells, std::int64_t line) {
  if (!places_) return look_for_header(cells, line);
  const auto [source, target] = *places_;
  const bool is_filled = filled_width(cells) > 0;
  if (rules_ >= ReadingRules::v2 && std::ranges::all_of(cells, &std::string_view::empty, trimmed)) {
    ++blank_rows_;
    return;
  }
  if (rows_ == 0 && header_width_ == 0 && rules_ >= ReadingRules::v2 && takes_header(cells)) {
    log_.info("{}, line {} is taken for a header", file_, line);
    return;
  }
  if (const std::string fault = fault_in(cells); !fault.empty())
    return is_filled ? drop(line, 1, fault) : sink_("", "", line);

  if (is_filled && header_width_ == 0) {
    warn_of_header(trimmed(cells[source]), trimmed(cells[target]));
    if (rows_ == 1) first_width_ = cells.size();
    if (!columns_.empty() && cells.size() != first_width_)
      ragged_.add(line, fmt::format("{} cells, but the first row has {}", cells.size(), first_width_));
  }
  // Even a blank row goes on as it is, since the model's text rules decide what is blank.
  pass_on(cells[source], cells[target], line);
}

// Among more than two columns, a header also says which ones to take, unless -tsv_columns has.
bool TableRows::takes_header(Words cells) {
  if (!places_ || cells.size() <= std::ranges::max(*places_)) return false;
  if (columns_.empty() && filled_width(cells) > 2) {
    const std::optional<HeaderColumns> named = named_columns(cells);
    if (!named) return false;
    places_ = named;
    picks_columns_ = true;
  } else if (header_columns(std::array{cells[(*places_)[0]], cells[(*places_)[1]]}) != HeaderColumns{0, 1}) {
    return false;
  }
  header_width_ = cells.size();
  return true;
}

void TableRows::pass_on(std::string_view source, std::string_view target, std::int64_t line) {
  for (; blank_rows_ > 0; --blank_rows_) sink_("", "", line - blank_rows_);
  sink_(source, target, line);
}

std::string TableRows::fault_in(Words cells) const {
  if (!picks_columns_) {
    if (cells.size() >= 2 && filled_width(cells) <= 2) return {};
    return fmt::format("expected one {} between the source and the target, and found {}", separator_, cells.size() - 1);
  }
  // A separator inside a sentence moves the later cells, so that the wrong ones would pair up.
  if (header_width_ > 0 && filled_width(cells) > header_width_)
    return fmt::format("{} cells, but the header has {}", filled_width(cells), header_width_);
  const std::size_t needed = std::ranges::max(places_.value_or(std::array<std::size_t, 2>{})) + 1;
  return cells.size() >= needed ? "" : fmt::format("{} cells, but -tsv_columns needs {}", cells.size(), needed);
}

// A file that is all wrong is refused early, since it may take minutes to read.
void TableRows::drop(std::int64_t line, std::int64_t lines, std::string_view fault) {
  constexpr std::int64_t kLinesToTell = 1000;
  dropped_.add(line, fault, lines);
  if (dropped_.count() >= kLinesToTell && 2 * dropped_.count() > line)
    dropped_.refuse_if_common(file_, line + lines - 1, kAdvice);
  pass_on("", "", line);
}

// A spreadsheet may have a title above its header.
void TableRows::look_for_header(Words cells, std::int64_t line) {
  constexpr int kMaxTitleRows = 10;
  constexpr std::size_t kShownBytes = 200;
  if (filled_width(cells) == 0) return;
  if (first_row_.empty()) {
    first_row_ = fmt::format("line {} has '{}'", line, fmt::join(cells, "', '")).substr(0, kShownBytes);
    repair_utf8(first_row_);
  }
  const auto source = place_in_header(columns_[0], cells);
  const auto target = place_in_header(columns_[1], cells);
  if (!source || !target) {
    if (++rows_ > kMaxTitleRows) throw missing_header();
    return;
  }
  if (source == target) throw Error("{}: -tsv_columns {} names one column twice", file_, fmt::join(columns_, " "));
  places_ = {*source, *target};
  header_width_ = cells.size();
}

void TableRows::warn_of_header(std::string_view source, std::string_view target) {
  if (++rows_ == 1 && is_identifier(source) && is_identifier(target))
    possible_header_ = fmt::format("{} {}", source, target);
  if (rows_ != 2 || possible_header_.empty() || (is_identifier(source) && is_identifier(target))) return;
  log_.warning("{}: the first row is read as a pair. If it is a header, add -tsv_columns {}", file_, possible_header_);
}

void TableRows::finish(std::int64_t lines) const {
  if (!places_) throw missing_header();
  dropped_.refuse_if_common(file_, lines, kAdvice);
  dropped_.warn(file_, lines, "Those lines are dropped", log_);
  ragged_.warn(file_, lines, fmt::format("If a sentence there holds a {}, the wrong cells pair up", separator_), log_);
}

Error TableRows::missing_header() const {
  return Error("{} has no header with the names of -tsv_columns {}: {}. Give its names, or the columns' numbers from 1",
               file_, fmt::join(columns_, " "), first_row_.empty() ? "it is empty" : first_row_);
}

}  // namespace nmt
