#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/base/log.h"
#include "nmt/io/file.h"
#include "nmt/text/source_tags.h"

// Readers of the files that hold both sides of a corpus. Each goes through its file as a stream, and hands over every
// pair as valid UTF-8 that is not yet normalised. A pair that has to be dropped comes as two empty sides.
namespace nmt {

// `line` is where the pair lies in its file.
using PairSink = std::function<void(std::string_view source, std::string_view target, std::int64_t line)>;

// The source's column and the target's are each named by a number from 1 or by a header. Without them, a table
// must have just those two.
using Columns = std::vector<std::string>;

// A stopped run resumes only on the same pairs, so it keeps the rules that its files were read by.
enum class ReadingRules : std::uint8_t {
  // Every row is a pair, quotes in TSV are text, and a TMX tag must begin with the wanted one. Validation has the
  // length
  // limits of training.
  v1 = 1,
  v2,
  latest = v2,
};

// Says where the two sides are in a file that holds both.
struct PairChoice {
  Columns columns;
  Languages languages;  // PairReader sets these for each file.
  ReadingRules rules = ReadingRules::latest;
};

// Cells are plain text between tabs, unless the first rows show that a spreadsheet has quoted them.
void read_tsv(File file, const PairChoice& choice, const PairSink& sink, Log& log);

// Cells may be quoted as in RFC 4180. The first rows decide whether commas, semicolons or tabs separate them.
void read_csv(File file, const PairChoice& choice, const PairSink& sink, Log& log);

// A unit that is not well-formed XML is dropped and counted.
void read_tmx(File file, const PairChoice& choice, const PairSink& sink, Log& log);

}  // namespace nmt
