#include "nmt/checkpoint/safetensors.h"

#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <nlohmann/json.hpp>

#include "nmt/base/errors.h"
#include "nmt/base/json.h"

namespace nmt {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

constexpr std::uint64_t kLengthBytes = sizeof(std::uint64_t);
constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;  // This is the format's own limit.
constexpr const char* kChecksumKey = "checksum";

class Checksum {
 public:
  explicit Checksum(const Metadata& metadata) {
    if (!state_) throw std::bad_alloc();
    XXH3_64bits_reset(state_.get());
    for (const auto& [key, value] : metadata) {
      if (key == kChecksumKey) continue;
      add_text(key);
      add_text(value);
    }
  }

  void add_text(const std::string& text) { add({text.c_str(), text.size() + 1}); }
  void add(std::string_view bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }

  // The checksum is a JSON string, like every value of the metadata.
  [[nodiscard]] std::string value() const { return fmt::format("\"xxh3:{:016x}\"", XXH3_64bits_digest(state_.get())); }

 private:
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(), XXH3_freeState};
};

std::uint64_t bytes_of(const Shape& shape, bool bf16) {
  std::uint64_t bytes = bf16 ? 2 : 4;
  for (const std::int64_t size : shape) bytes *= size;
  return bytes;
}

// Rounds to the nearest, ties to even. The largest values round down, so a finite one stays finite.
std::uint16_t to_bf16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t rounded = (bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U;
  return static_cast<std::uint16_t>((rounded & 0x7FFFU) == 0x7F80U ? bits >> 16U : rounded);
}

std::string with_length(const nlohmann::json& header) {
  std::string text = header.dump();
  text.append(-text.size() % 64, ' ');  // This aligns the tensors for readers that map the file.
  const std::uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), kLengthBytes) + text;
}

}  // namespace

void write_safetensors(const std::string& path, const Metadata& metadata,
                       const std::map<std::string, TensorToWrite>& tensors, StoredType type) {
  const bool bf16 = type == StoredType::bf16;
  Checksum checksum(metadata);
  nlohmann::json header{{"__metadata__", metadata}};
  // It holds the place of the final checksum, which is as long.
  header["__metadata__"][kChecksumKey] = checksum.value();
  std::uint64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    const std::uint64_t end = offset + bytes_of(tensor.shape, bf16);
    header[name] = {{"dtype", bf16 ? "BF16" : "F32"}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  const std::string first_header = with_length(header);
  if (first_header.size() > kMaxHeaderBytes) {
    throw Error("cannot write {}: its vocabularies pass the format's limit of {} bytes", path, kMaxHeaderBytes);
  }

  AtomicFile output(path);
  output.file().write(first_header);
  for (const auto& [name, tensor] : tensors) {
    checksum.add_text(name);
    tensor.produce([&](std::span<const float> values) {
      std::vector<std::uint16_t> halves(bf16 ? values.size() : 0);
      if (bf16) std::ranges::transform(values, halves.begin(), to_bf16);
      const auto stored = bf16 ? std::as_bytes(std::span(halves)) : std::as_bytes(values);
      const std::string_view bytes(reinterpret_cast<const char*>(stored.data()), stored.size());
      checksum.add(bytes);
      output.file().write(bytes);
    });
  }
  header["__metadata__"][kChecksumKey] = checksum.value();
  output.file().rewind();
  output.file().write(with_length(header));
  output.commit();
}

SafetensorsReader::SafetensorsReader(const std::string& path) : file_(File::open(path)) {
  if (!file_.is_regular()) throw Error("cannot read {}: a checkpoint must be a regular file", this->path());
  try {
    read_header();
  } catch (const nlohmann::json::exception& error) {
    throw Error("{} is not a safetensors file, or its header is damaged: {}", this->path(), error.what());
  }
  verify_checksum();
}

void SafetensorsReader::read_header() {
  const std::uint64_t file_bytes = file_.size();
  std::uint64_t length = 0;
  if (file_bytes >= kLengthBytes) file_.read_at(0, &length, kLengthBytes);
  if (length == 0 || length > kMaxHeaderBytes) throw Error("{} is not a safetensors file", path());
  const std::uint64_t data_start = kLengthBytes + length;
  if (data_start > file_bytes) throw Error("{} is truncated: it ends inside its header", path());

  std::string text(length, '\0');
  file_.read_at(kLengthBytes, text.data(), length);
  const nlohmann::json header = parse_json(text, path());
  std::uint64_t data_bytes = 0;
  for (const auto& [name, entry] : header.get_ref<const nlohmann::json::object_t&>()) {
    if (name == "__metadata__") {
      entry.get_to(metadata_);
      continue;
    }
    const std::uint64_t begin = whole_number(entry.at("data_offsets").at(0));
    const std::uint64_t end = whole_number(entry.at("data_offsets").at(1));
    if (begin > end) throw Error("{} is damaged: tensor {} ends before it starts", path(), name);
    if (end > file_bytes - data_start) throw Error("{} is truncated: it ends before tensor {} does", path(), name);
    data_bytes += end - begin;
    if (data_bytes > file_bytes - data_start) throw Error("{} is damaged: its tensors overlap", path());
    Shape shape;
    for (const nlohmann::json& size : entry.at("shape").get_ref<const nlohmann::json::array_t&>())
      shape.push_back(static_cast<std::int64_t>(whole_number(size)));
    tensors_[name] = {entry.at("dtype").get<std::string>(), std::move(shape), data_start + begin, end - begin};
  }
}

void SafetensorsReader::verify_checksum() const {
  const auto stored = metadata_.find(kChecksumKey);
  if (stored == metadata_.end()) return;
  Checksum checksum(metadata_);
  std::string piece(std::size_t{1} << 18U, '\0');
  for (const auto& [name, tensor] : tensors_) {
    checksum.add_text(name);
    for (std::uint64_t done = 0; done < tensor.bytes; done += piece.size()) {
      const std::size_t bytes = std::min<std::uint64_t>(piece.size(), tensor.bytes - done);
      file_.read_at(tensor.offset + done, piece.data(), bytes);
      checksum.add({piece.data(), bytes});
    }
  }
  if (checksum.value() != stored->second) {
    throw Error("{} does not match its checksum: it is damaged. If you edited it, remove '{}' from its metadata",
                path(), kChecksumKey);
  }
}

std::vector<std::string> SafetensorsReader::names() const {
  std::vector<std::string> names;
  names.reserve(tensors_.size());
  for (const auto& [name, tensor] : tensors_) names.push_back(name);
  return names;
}

void SafetensorsReader::expect(const std::string& name, const Shape& shape) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) throw Error("{} lacks the tensor {}", path(), name);
  const Entry& tensor = found->second;
  if (tensor.type != "F32" && tensor.type != "BF16")
    throw Error("{}: tensor {} is {}, and not F32 or BF16", path(), name, tensor.type);
  if (tensor.shape != shape) {
    throw Error("{}: tensor {} has the shape {}, but the options and vocabularies need {}", path(), name, tensor.shape,
                shape);
  }
  if (tensor.bytes != bytes_of(shape, tensor.type == "BF16"))
    throw Error("{} is damaged: tensor {} does not fill its shape", path(), name);
}

void SafetensorsReader::read(const std::string& name, std::int64_t first, std::span<float> values) const {
  const Entry& tensor = tensors_.at(name);
  if (tensor.type == "F32")
    return file_.read_at(tensor.offset + first * sizeof(float), values.data(), values.size_bytes());
  std::vector<std::uint16_t> halves(values.size());
  file_.read_at(tensor.offset + first * 2, halves.data(), halves.size() * 2);
  std::ranges::transform(halves, values.begin(), [](std::uint32_t half) { return std::bit_cast<float>(half << 16U); });
}

}  // namespace nmt
