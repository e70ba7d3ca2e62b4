#pragma once

#include <memory>
#include <optional>
#include <string>

#include "nmt/io/file.h"

namespace nmt {

// A stream of text bytes, read a piece at a time so that a pipe's first line is not held up by its second.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Appends the next piece, which may be empty. Returns false at the end.
  virtual bool read(std::string& bytes) = 0;
  // Whether `read` would return without waiting.
  [[nodiscard]] virtual bool readable() const = 0;
};

// Returns the file's bytes. Gzip, xz, bzip2 and zstd are recognised by their first bytes, and undone.
[[nodiscard]] std::unique_ptr<ByteSource> decompress(File file);
// Also turns UTF-16 with a byte-order mark into UTF-8.
[[nodiscard]] std::unique_ptr<ByteSource> decode(File file);

// Reads a file's whole text as `decode` gives it. It returns nothing if there is more than `max_bytes`.
[[nodiscard]] std::optional<std::string> read_text(File file, std::size_t max_bytes);

}  // namespace nmt
