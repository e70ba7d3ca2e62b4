#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json.hpp>
#include <span>
#include <vector>

#include "nmt/base/file.h"

// Arrays in a file that may be larger than memory. Each block has its own checksum, so that a reader need not go
// through the whole file first. docs/large-corpora.md has the layout.
namespace nmt {

constexpr std::uint64_t kDataVersion = 1;
constexpr std::size_t kDataBlockBytes = std::size_t{64} << 10U;

class BlockFileWriter {
 public:
  explicit BlockFileWriter(const std::string& path);

  // Returns the offset of what is written next, which is a multiple of 8.
  std::uint64_t begin_array();
  void write(std::span<const std::byte> bytes);
  // Any old file stays until this is called.
  void commit(const nlohmann::json& index);

 private:
  void end_block();

  AtomicFile output_;
  std::string block_;
  std::vector<std::uint64_t> checksums_;
};

// Maps a file that BlockFileWriter wrote. Use it from one thread.
class BlockFile {
 public:
  // Checks the version and the index, and the whole of a small file.
  explicit BlockFile(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const nlohmann::json& index() const { return index_; }

  // Throws unless the array lies within the file. It is not yet verified.
  template <typename T>
  [[nodiscard]] std::span<const T> array(std::uint64_t offset, std::uint64_t count) const {
    if (offset % sizeof(T) != 0 || offset > payload_bytes_ || count > (payload_bytes_ - offset) / sizeof(T))
      throw damaged("an array lies outside it");
    return {reinterpret_cast<const T*>(start() + offset), count};
  }
  // Checks the blocks that hold these bytes, each only once.
  void verify(std::span<const std::byte> bytes) const;

  [[nodiscard]] Error damaged(std::string_view how) const;

 private:
  [[nodiscard]] const std::byte* start() const { return static_cast<const std::byte*>(mapping_.get()); }
  [[nodiscard]] std::uint64_t number_at(std::uint64_t offset) const;

  std::string path_;
  std::shared_ptr<void> mapping_;
  std::uint64_t payload_bytes_ = 0;
  nlohmann::json index_;
  mutable std::vector<bool> verified_;
};

}  // namespace nmt
