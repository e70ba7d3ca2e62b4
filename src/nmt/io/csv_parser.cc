#include "nmt/io/csv_parser.h"

#include <csv.h>

#include <algorithm>

#include "nmt/base/strings.h"
#include "nmt/io/line_reader.h"

namespace nmt {

struct CsvParser::State {
  explicit State(char between_cells) : separator(between_cells) { start(); }
  ~State() { csv_free(&parser); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  void start() {
    csv_init(&parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&parser, separator);
    csv_set_blk_size(&parser, 4096);
    // By default a tab counts as a space, and a CR inside a line ends the row.
    csv_set_space_func(&parser, [](unsigned char byte) -> int { return byte == ' ' ? 1 : 0; });
    csv_set_term_func(&parser, [](unsigned char byte) -> int { return byte == '\n' ? 1 : 0; });
  }

  static void take_cell(void* data, std::size_t size, void* context) noexcept {
    auto& self = *static_cast<CsvParser*>(context);
    try {
      self.cells_.emplace_back(size == 0 ? "" : static_cast<const char*>(data), size);
    } catch (const std::bad_alloc&) {
      self.state_->out_of_memory = true;
    }
  }
  static void end_row(int /*terminator*/, void* context) noexcept {
    static_cast<CsvParser*>(context)->state_->row_ended = true;
  }

  char separator;
  csv_parser parser{};
  std::size_t row_bytes = 0;
  bool row_ended = false;
  bool out_of_memory = false;
};

CsvParser::CsvParser(char separator, std::string_view /*file*/) : state_(std::make_shared<State>(separator)) {}

CsvParser::Outcome CsvParser::add(std::string line) {
  State& state = *state_;
  const bool starts_row = state.row_bytes == 0;
  if (starts_row) cells_.clear();
  line += '\n';
  state.row_bytes += line.size();
  state.row_ended = false;
  const bool parsed =
      csv_parse(&state.parser, line.data(), line.size(), State::take_cell, State::end_row, this) == line.size();
  if (state.out_of_memory || csv_error(&state.parser) == CSV_ENOMEM) throw std::bad_alloc();
  if (parsed && !state.row_ended && state.row_bytes <= LineReader::kMaxLineBytes) return Outcome::unfinished;
  state.row_bytes = 0;
  if (parsed && state.row_ended) return Outcome::row;
  csv_free(&state.parser);
  state.start();
  if (parsed) return Outcome::too_long;
  // In a row where no cell starts with a quote, a quote can only be text, as in: a 5" nail.
  const std::vector<std::string_view> plain = split_at(line, state.separator);
  cells_.assign(plain.begin(), plain.end());
  const auto is_quoted = [](std::string_view cell) { return trimmed(cell).starts_with('"'); };
  return starts_row && std::ranges::none_of(plain, is_quoted) ? Outcome::row : Outcome::malformed;
}

}  // namespace nmt
