#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <memory>
#include "nmt/base/log.h"
#include "nmt/data/pair_formats.h"

namespace nmt {

// The two sides' files, which pair up in order, and then the files that hold both sides. They are read in this order.
struct CorpusFiles {
  std::vector<std::string> source;
  std::vector<std::string> target;
  std::vector<std::string> tsv;
  std::vector<std::string> csv;
  std::vector<std::string> tmx;
  // The aligned files of a folder follow those that are named, in the order of their names.
  std::string folder;
  std::string source_suffix = ".src";
  std::string target_suffix = ".tgt";
  // Each list has a language for every part, one for all, or none.
  std::vector<std::string> source_languages;
  std::vector<std::string> target_languages;

  [[nodiscard]] bool empty() const { return folder.empty() && all().empty(); }
  // Returns these files with the folder's among them. It throws if that has none, or one without its twin.
  [[nodiscard]] CorpusFiles with_folder_listed() const;
  [[nodiscard]] std::vector<std::string> all() const;
  [[nodiscard]] std::string name() const;
  // Returns one path for each file of pairs, in the order of reading. Two aligned files count as one, the source's.
  [[nodiscard]] std::vector<std::string> parts() const;
  // Returns the languages of each of those.
  [[nodiscard]] std::vector<Languages> languages() const;
};

// Goes through a corpus, pair by pair.
class PairReader {
 public:
  // The sides are valid UTF-8, and not yet normalised. Pairs count from 1 through all the files.
  using Visit = std::function<void(std::string_view source, std::string_view target, std::int64_t line)>;

  // Holds what came from a pipe, which cannot be read twice.
  struct Kept;

  // Throws at once if a file is missing. `kept` is what an earlier reader of the same files has kept, if anything.
  PairReader(const CorpusFiles& files, PairChoice choice, Log& log, std::shared_ptr<const Kept> kept = {});

  [[nodiscard]] const CorpusFiles& files() const { return files_; }
  // `will_read_again` says that another pass will follow, for which what comes from a pipe is kept in memory.
  void for_each(const Visit& visit, bool will_read_again = false);
  // The watcher gets each pair of the next pass, before its visitor does.
  void watch_next_pass(Visit watcher) { watcher_ = std::move(watcher); }
  [[nodiscard]] const std::shared_ptr<const Kept>& kept() const { return kept_; }
  // Says how far the current pass has come, from 0 to 1, when `visit` asks. That is unknown if a file is a pipe.
  [[nodiscard]] std::optional<double> fraction_read() const;
  // Names the file and the line of one side of the current pair, when `visit` asks. Side 0 is the source.
  [[nodiscard]] std::string place(int side) const;
  // Returns the index of the current pair's file in CorpusFiles::parts, when `visit` asks.
  [[nodiscard]] std::size_t part() const { return place_.part; }
  [[nodiscard]] std::int64_t line_in_file() const { return place_.line; }
  // After a pass, this returns the number of the last pair in each of the files' parts.
  [[nodiscard]] const std::vector<std::int64_t>& last_lines() const { return last_lines_; }

 private:
  struct Place {
    std::size_t part = 0;  // See CorpusFiles::parts.
    std::int64_t line = 0;
  };

  void read_files(const Visit& visit);
  [[nodiscard]] File open(const std::string& path);
  void note_files_read();

  CorpusFiles files_;
  PairChoice choice_;
  Log& log_;
  bool warned_ = false;
  std::vector<std::pair<std::string, int>> open_files_;  // Each has its path and its descriptor.
  double bytes_done_ = 0;
  std::vector<std::int64_t> last_lines_;
  Place place_;
  std::shared_ptr<const Kept> kept_;
  Visit watcher_;
};

}  // namespace nmt
