#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include <optional>
#include "nmt/io/file.h"

struct archive;

namespace nmt {

// Writes to a file, and compresses if the file's name ends in .gz, .xz, .bz2 or .zst. A terminal gets no control
// character but tabs and line ends.
class OutputStream {
 public:
  explicit OutputStream(File& file);
  OutputStream(const OutputStream&) = delete;
  OutputStream& operator=(const OutputStream&) = delete;

  void write(std::string_view bytes);
  // Writes out what the compressor holds back. No call may follow.
  void finish();

 private:
  void check(long status) const;

  File& file_;
  bool is_terminal_;
  std::exception_ptr failure_;  // An exception may not pass through libarchive's frames.
  std::unique_ptr<archive, int (*)(archive*)> compressor_;
};

// An output that takes the place of an earlier file only when it is whole. A pipe or a terminal gets each write at
// once.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);

  void write(std::string_view bytes) { stream_.write(bytes); }
  void commit();

 private:
  std::optional<AtomicFile> replacement_;
  std::optional<File> direct_;
  OutputStream stream_;
};

// Writes a whole OutputFile.
void write_file(const std::string& path, std::string_view contents);

}  // namespace nmt
