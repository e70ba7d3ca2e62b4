#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <span>
#include <vector>

#include "nmt/io/file.h"

// Arrays in a file that may be larger than memory. Each block has its own checksum, so that a reader need not go
// through the whole file first. docs/reference/formats.md has the layout.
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

// Reads a file that BlockFileWriter wrote. It is not mapped, since a mapped file that another program truncates ends
// the process, and one that it rewrites changes under the model. Use it from one thread.
class BlockFile {
 public:
  // Checks the version and the index, and the whole of a small file.
  explicit BlockFile(const std::string& path);

  // The index can be taken once.
  [[nodiscard]] nlohmann::json take_index() { return std::move(index_); }

  // Reads the values from `first` on of the array at `offset`. Each block is verified when it is first read.
  template <typename T>
  void read(std::uint64_t offset, std::uint64_t first, std::span<T> values) const {
    if (offset % sizeof(T) != 0 || offset > payload_bytes_ ||
        first + values.size() > (payload_bytes_ - offset) / sizeof(T))
      throw damaged("an array lies outside it");
    verify(offset + first * sizeof(T), values.size_bytes());
    read_bytes(offset + first * sizeof(T), values.data(), values.size_bytes());
  }
  // Call it after reading, and before using what was read. Throws if the file's contents have changed since it was
  // opened.
  void check_unchanged() const;

  [[nodiscard]] Error damaged(std::string_view how) const;

 private:
  void read_tail();
  void read_bytes(std::uint64_t offset, void* data, std::size_t bytes) const;
  void verify(std::uint64_t offset, std::uint64_t bytes) const;
  [[nodiscard]] std::uint64_t number_at(std::uint64_t offset) const;
  [[nodiscard]] Error changed() const;

  File file_;
  std::uint64_t size_ = 0;
  mutable std::int64_t modified_ = 0;  // The contents were last known to be right at this modification time.
  std::uint64_t payload_bytes_ = 0;
  std::vector<std::uint64_t> checksums_;
  nlohmann::json index_;
  mutable std::vector<bool> verified_;
};

}  // namespace nmt
