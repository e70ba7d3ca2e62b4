#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "nmt/base/log.h"
#include "nmt/text/segmenter.h"

namespace nmt {

// The two sides' files, which pair up in order, and then files that hold both sides with a tab between them.
struct CorpusFiles {
  std::vector<std::string> source;
  std::vector<std::string> target;
  std::vector<std::string> tsv;

  [[nodiscard]] bool empty() const { return source.empty() && target.empty() && tsv.empty(); }
  [[nodiscard]] std::vector<std::string> all() const;
  [[nodiscard]] std::string name() const;
};

// Goes through a corpus's lines, pair by pair.
class PairReader {
 public:
  // Lines count from 1 through all the files.
  using Visit = std::function<void(Words source, Words target, std::int64_t line)>;

  // It finds a missing file at once.
  PairReader(CorpusFiles files, Log& log);

  [[nodiscard]] const CorpusFiles& files() const { return files_; }
  // `again` says that another pass will follow, for which what comes from a pipe is kept in memory.
  void for_each(const Visit& visit, bool again = false);
  // Says how far the current pass has come, from 0 to 1. That is unknown if a file is a pipe.
  [[nodiscard]] std::optional<double> fraction_read() const;

 private:
  void read_files(const Visit& visit);

  CorpusFiles files_;
  Log& log_;
  bool warned_ = false;
  std::int64_t bytes_read_ = 0;
  std::optional<std::vector<std::pair<std::string, std::string>>> kept_;
};

}  // namespace nmt
