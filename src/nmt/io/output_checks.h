#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>
#include "nmt/base/option_table.h"

namespace nmt {

// Returns a name's extension in lower case, or the one before that of a compressor: ".jsonl" for "out.JSONL.gz".
[[nodiscard]] std::string inner_extension(const std::string& path);

// A file that a program reads or writes.
struct NamedPath {
  std::string option;
  std::string path;
  bool is_output = false;
  Output output;
};

// Lists the files that the options name, apart from those that a checkpoint only remembers.
[[nodiscard]] std::vector<NamedPath> paths_of(const OptionTable& table);
// Throws if an output is also an input or another output, if its name promises another format than it will have, or if
// it would replace a model or a data file. With `overwrite`, such a file may give way to one of its own kind.
void check_paths(const std::vector<NamedPath>& paths, bool overwrite);

// Whether two paths name one file, however they are spelled and whether or not it exists yet.
[[nodiscard]] bool same_file(const std::string& first, const std::string& second);
// Throws, naming the flag, if `write_file` could not write there.
void check_writable(std::string_view flag, const std::string& path);

// Makes the missing folders above a path. Those that are still empty when it is destroyed go again.
class NewFolders {
 public:
  NewFolders(std::string_view flag, const std::string& path);
  ~NewFolders();
  NewFolders(const NewFolders&) = delete;
  NewFolders& operator=(const NewFolders&) = delete;

 private:
  std::vector<std::filesystem::path> made_;  // The deepest comes first.
};

}  // namespace nmt
