#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace nmt {

// Cuts lines into rows of cells with libcsv. It is strict, since a lax parser lets one stray quote swallow the lines
// after it.
class CsvParser {
 public:
  enum class Outcome : std::uint8_t { row, unfinished, malformed, too_long };

  // In a build without libcsv this throws, and names the file.
  CsvParser(char separator, std::string_view file);

  // A row is unfinished while a quoted cell goes on in the next line. After a malformed one the next line starts
  // afresh.
  Outcome add(std::string line);
  [[nodiscard]] std::vector<std::string_view> cells() const { return {cells_.begin(), cells_.end()}; }

 private:
  struct State;

  std::shared_ptr<State> state_;
  std::vector<std::string> cells_;
};

}  // namespace nmt
