#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/base/log.h"
#include "nmt/text/line_reader.h"

namespace nmt {

// Every sentence is read through this class: a line at a time, normalised to NFC and split at every kind of space.
// Bytes that are not UTF-8 become U+FFFD.
class SentenceReader {
 public:
  explicit SentenceReader(const std::string& path) : lines_(path) {}

  // Moves to the next line. At the end it returns false and leaves no tokens.
  bool next();
  [[nodiscard]] const std::vector<std::string_view>& tokens() const { return tokens_; }

  // Returns the normalised line, which the tokens point into. It keeps its tabs.
  [[nodiscard]] const std::string& text() const { return text_; }
  bool ready() { return lines_.ready(); }
  [[nodiscard]] const std::string& name() const { return lines_.name(); }
  [[nodiscard]] std::int64_t line_number() const { return lines_.line_number(); }
  [[nodiscard]] std::int64_t bytes_read() const { return lines_.bytes_read(); }

  // Reads to the end, and returns the number of lines without the blank ones that end the file.
  std::int64_t count_lines();

  // Warns of lines that were not UTF-8, and throws if they are over 1% of all.
  void check_encoding(Log& log) const;
  void warn_of_invalid_lines(Log& log) const;

 private:
  [[nodiscard]] std::string describe_invalid_lines() const;

  LineReader lines_;
  std::string text_;
  std::vector<std::string_view> tokens_;
  std::int64_t last_filled_line_ = 0;
  std::int64_t invalid_lines_ = 0;
  std::int64_t first_invalid_line_ = 0;
};

// Normalises a line as SentenceReader does. Returns whether it was valid UTF-8.
bool normalise_line(std::string_view line, std::string& normalised);

// Splits the text at ASCII spaces.
[[nodiscard]] std::vector<std::string_view> split_words(std::string_view text);

// Moves both readers on, and returns false once both have ended. Throws, with both counts, if one has text past the
// end of the other.
bool next_pair(SentenceReader& source, SentenceReader& target);

}  // namespace nmt
