#include "nmt/io/sentence_reader.h"

#include <algorithm>

#include "nmt/base/errors.h"
#include "nmt/base/strings.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {

bool SentenceReader::next() {
  const std::optional<std::string_view> line = lines_.next();
  line_ = line.value_or("");
  if (!line) return false;

  was_repaired_ = !repair_utf8(line_);
  if (was_repaired_) {
    line->find('\0') == std::string_view::npos ? bad_bytes_.add(line_number(), "not valid UTF-8")
                                               : zero_bytes_.add(line_number(), "a zero byte");
  }
  if (line_number() == 1) first_line_has_cr_ = trimmed(line_).find('\r') != std::string_view::npos;
  if (!is_blank(line_)) last_filled_line_ = line_number();
  return true;
}

std::int64_t SentenceReader::count_lines() {
  while (next()) {
  }
  return last_filled_line_;
}

void SentenceReader::warn_of_faults(Log& log) const {
  bad_bytes_.warn(name(), line_number(), "The bad bytes are read as U+FFFD", log);
  zero_bytes_.warn(name(), line_number(), "Zero bytes are read as U+FFFD", log);
  if (first_line_has_cr_ && last_filled_line_ == 1) {
    log.warning(R"({} is read as one line, since it has an LF. If each CR ends a line, convert it with: tr '\r' '\n')",
                name());
  }
}

void SentenceReader::check_encoding(Log& log) const {
  zero_bytes_.refuse_if_common(name(), line_number(), "This is a binary file, or UTF-16 without a byte-order mark");
  bad_bytes_.refuse_if_common(name(), line_number(),
                              "Convert the file first, for example with: iconv -f cp1252 -t utf8");
  warn_of_faults(log);
}

bool next_in_step(std::span<SentenceReader> readers) {
  const SentenceReader* ended = nullptr;
  for (SentenceReader& reader : readers) {
    if (!reader.next()) ended = &reader;
  }
  if (ended == nullptr) return true;

  for (SentenceReader& reader : readers) {
    const std::int64_t lines = reader.count_lines();
    if (lines <= ended->line_number()) continue;
    const auto [first, second] = std::minmax<const SentenceReader*>({&reader, ended});
    const auto count = [&](const SentenceReader* one) { return one == ended ? one->line_number() : lines; };
    throw Error("{} has {} lines but {} has {}: the two sides must pair up line by line", first->name(), count(first),
                second->name(), count(second));
  }
  return false;
}

}  // namespace nmt
