#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/base/log.h"
#include "nmt/io/file.h"

// Readers of the files that hold both sides of a corpus. Each goes through its file as a stream, and hands over every
// pair as valid UTF-8 that is not yet normalised. A pair that has to be dropped comes as two empty sides.
namespace nmt {

// `line` is where the pair lies in its file.
using PairSink = std::function<void(std::string_view source, std::string_view target, std::int64_t line)>;

// The source's column and the target's are each named by a number from 1 or by a header. Without them, a table
// must have just those two.
using Columns = std::vector<std::string>;

struct Languages {
  std::string source;
  std::string target;
};

void read_tsv(File file, const Columns& columns, const PairSink& sink, Log& log);
// Cells may be quoted as in RFC 4180. The first rows decide whether commas, semicolons or tabs separate them.
void read_csv(File file, const Columns& columns, const PairSink& sink, Log& log);
void read_tmx(File file, const Languages& languages, const PairSink& sink);

}  // namespace nmt
