#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "nmt/io/file.h"

// The safetensors format: an 8-byte header length, a JSON header, then the tensors' bytes. Files written here add a
// "checksum" to the metadata. It covers the other metadata and each tensor's name and bytes, in the order of their
// names, so it still holds when another library lays the same contents out differently.
namespace nmt {

using Metadata = std::map<std::string, std::string>;
using Shape = std::vector<std::int64_t>;

constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;  // This is the format's own limit.

enum class StoredType : std::uint8_t { fp32, bf16, int8, int32 };

struct TensorToWrite {
  using Sink = std::function<void(std::span<const float>)>;

  Shape shape;
  std::function<void(const Sink&)> produce;  // The values may come in pieces of any size.
  StoredType type = StoredType::fp32;        // For int8 they must be whole numbers in its range.
  std::span<const std::int32_t> integers;    // An int32 tensor has these in place of `produce`.
};
using TensorsToWrite = std::map<std::string, TensorToWrite>;

// Replaces the file atomically. If a `produce` throws, the old file stays.
void write_safetensors(const std::string& path, Metadata metadata, const TensorsToWrite& tensors);

class SafetensorsReader {
 public:
  // Checks the header against the file's size, and the checksum if there is one.
  explicit SafetensorsReader(const std::string& path);

  [[nodiscard]] const std::string& path() const { return file_.name(); }
  [[nodiscard]] const Metadata& metadata() const { return metadata_; }
  // Removes a value from the metadata, to free its memory. The result is empty if the key is missing.
  [[nodiscard]] std::string take_metadata(const std::string& key);
  [[nodiscard]] auto names() const { return std::views::keys(tensors_); }
  [[nodiscard]] bool has(const std::string& name) const { return tensors_.contains(name); }
  [[nodiscard]] bool is_int8(const std::string& name) const { return has(name) && tensors_.at(name).type == "I8"; }
  [[nodiscard]] const Shape& shape(const std::string& name) const { return entry(name).shape; }

  // Throws unless the tensor is there, in fp32, bf16 or int8, with this shape.
  void expect(const std::string& name, const Shape& shape) const;
  // Reads an expected tensor's values from the `first` on.
  void read(const std::string& name, std::int64_t first, std::span<float> values) const;
  // Throws unless the tensor is there, as a vector of int32.
  [[nodiscard]] std::vector<std::int32_t> read_integers(const std::string& name) const;

 private:
  struct Entry {
    std::string type;
    Shape shape;
    std::uint64_t offset = 0;  // The offset counts from the start of the file.
    std::uint64_t bytes = 0;
  };

  [[nodiscard]] const Entry& entry(const std::string& name) const;
  void read_header();
  void check_layout(std::uint64_t data_start) const;
  void verify_checksum() const;

  File file_;
  Metadata metadata_;
  std::map<std::string, Entry> tensors_;
};

}  // namespace nmt
