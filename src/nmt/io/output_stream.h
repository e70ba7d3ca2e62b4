#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>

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

// Writes a whole file as OutputStream does, and atomically where the path allows that.
void write_file(const std::string& path, std::string_view contents);

}  // namespace nmt
