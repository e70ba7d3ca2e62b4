#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "nmt/base/log.h"
#include "nmt/io/line_faults.h"
#include "nmt/io/line_reader.h"

namespace nmt {

// Every line of text is read through this class, which makes it valid UTF-8 and counts the lines that were not.
class SentenceReader {
 public:
  explicit SentenceReader(const std::string& path) : lines_(path) {}
  explicit SentenceReader(File file) : lines_(std::move(file)) {}

  // Moves to the next line. At the end it returns false and leaves the line empty.
  bool next();
  // Returns the line as it is written, apart from what `repair_utf8` replaces. It is not yet normalised.
  [[nodiscard]] const std::string& line() const { return line_; }
  [[nodiscard]] bool was_repaired() const { return was_repaired_; }
  [[nodiscard]] bool had_byte_order_mark() const { return lines_.had_byte_order_mark(); }

  void tolerate_bad_lines() { lines_.tolerate_bad_lines(); }
  [[nodiscard]] bool was_too_long() const { return lines_.was_too_long(); }

  bool ready() { return lines_.ready(); }
  [[nodiscard]] const std::string& name() const { return lines_.name(); }
  [[nodiscard]] std::int64_t line_number() const { return lines_.line_number(); }

  // Reads to the end, and returns the number of lines without the blank ones that end the file.
  std::int64_t count_lines();

  // Both warn of the faults in the lines so far. The first also throws if over 1% of them were repaired.
  void check_encoding(Log& log) const;
  void warn_of_faults(Log& log) const;

 private:
  LineReader lines_;
  std::string line_;
  bool was_repaired_ = false;
  bool first_line_has_cr_ = false;
  std::int64_t last_filled_line_ = 0;
  LineFaults bad_bytes_;
  LineFaults zero_bytes_;
};

// Moves all the readers on, and returns false once they have ended. Throws, with both counts, if one has text past the
// end of another.
bool next_in_step(std::span<SentenceReader> readers);

}  // namespace nmt
