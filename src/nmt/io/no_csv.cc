#include "nmt/base/errors.h"
#include "nmt/io/csv_parser.h"

namespace nmt {

CsvParser::CsvParser(char /*separator*/, std::string_view file) {
  throw Error(
      "cannot read {}: this build has no libcsv. Install it and build again, or save the file with tabs and no quotes",
      file);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static, performance-unnecessary-value-param): see the header.
CsvParser::Outcome CsvParser::add(std::string /*line*/) { return Outcome::malformed; }

}  // namespace nmt
