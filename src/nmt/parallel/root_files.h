#pragma once

#include <filesystem>
#include <string>

#include "nmt/base/option_table.h"
#include "nmt/base/ranks.h"

namespace nmt {

// Returns an empty text for what is no regular file.
[[nodiscard]] std::string hash_of_file(const std::string& path);

// Hosts need no common file system, since rank 0 sends the others what they lack. The copies lie in a private folder,
// which goes with this object. Every rank makes each call.
class RootFiles {
 public:
  explicit RootFiles(Ranks& ranks) : ranks_(ranks) {}
  ~RootFiles();
  RootFiles(const RootFiles&) = delete;
  RootFiles& operator=(const RootFiles&) = delete;

  // Returns a path at which this rank finds the bytes that rank 0 has at its `path`. This is for the files that a run
  // writes, of which another host may have an old one. An empty path stays so.
  [[nodiscard]] std::string exact(const std::string& path);
  // Returns this rank's `path` if that exists, and else a copy of rank 0's. This is for the user's own files.
  [[nodiscard]] std::string own_or_copy(const std::string& path);
  // Does that for every option that names files to read.
  void supply_inputs(OptionTable& table);

 private:
  // Sends rank 0's files to the ranks that want them. The result is where its `path`, which may be their folder,
  // lies in the copy. It is empty if nothing came.
  [[nodiscard]] std::string copy(const std::string& path, const Texts& files, bool is_wanted);
  void copy_file(const std::string& path, const std::vector<bool>& wanted_by);
  [[nodiscard]] std::filesystem::path place_of(const std::string& root_path);

  Ranks& ranks_;
  std::filesystem::path folder_;  // It is made when the first file comes.
};

}  // namespace nmt
