#include "nmt/checkpoint/safetensors.h"

#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "nmt/base/errors.h"
#include "nmt/base/json.h"

namespace nmt {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

constexpr std::uint64_t kLengthBytes = sizeof(std::uint64_t);
constexpr const char* kChecksumKey = "checksum";
constexpr int kChecksumDigits = 16;

// The checksum is a JSON string, like every value of the metadata.
std::string checksum_value(std::string_view digits) { return fmt::format("\"xxh3:{}\"", digits); }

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

  [[nodiscard]] std::string digits() const {
    return fmt::format("{:0{}x}", XXH3_64bits_digest(state_.get()), kChecksumDigits);
  }

 private:
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(), XXH3_freeState};
};

struct TypeFacts {
  std::string_view name;
  std::uint64_t bytes;
};
constexpr std::array<TypeFacts, 4> kTypes{{{"F32", 4}, {"BF16", 2}, {"I8", 1}, {"I32", 4}}};

const TypeFacts& facts_of(StoredType type) { return kTypes.at(static_cast<std::size_t>(type)); }

std::uint64_t bytes_of(const Shape& shape, const TypeFacts& type) {
  std::uint64_t bytes = type.bytes;
  for (const std::int64_t size : shape) bytes *= size;
  return bytes;
}

// Rounds to the nearest, ties to even. The largest values round down, so a finite one stays finite.
std::uint16_t to_bf16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t rounded = (bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U;
  return static_cast<std::uint16_t>((rounded & 0x7FFFU) == 0x7F80U ? bits >> 16U : rounded);
}

// Wider types come first, so that each tensor is aligned for its own.
std::map<std::string, std::uint64_t> lay_out(const TensorsToWrite& tensors) {
  std::map<std::string, std::uint64_t> offsets;
  std::uint64_t end = 0;
  for (const std::uint64_t width : {4, 2, 1}) {
    for (const auto& [name, tensor] : tensors) {
      if (facts_of(tensor.type).bytes == width)
        offsets[name] = std::exchange(end, end + bytes_of(tensor.shape, facts_of(tensor.type)));
    }
  }
  return offsets;
}

struct HeaderPlaces {
  std::uint64_t checksum;
  std::uint64_t end;
};

// Writes the header with a stand-in for the checksum's digits.
HeaderPlaces write_header(File& file, Metadata metadata, const TensorsToWrite& tensors,
                          const std::map<std::string, std::uint64_t>& offsets) {
  const std::string stand_in(kChecksumDigits, '0');
  metadata[kChecksumKey] = checksum_value(stand_in);
  nlohmann::json header;
  for (auto& [key, value] : metadata) header["__metadata__"][key] = std::move(value);
  for (const auto& [name, tensor] : tensors) {
    const TypeFacts& type = facts_of(tensor.type);
    const std::uint64_t offset = offsets.at(name);
    header[name] = {{"dtype", type.name},
                    {"shape", tensor.shape},
                    {"data_offsets", {offset, offset + bytes_of(tensor.shape, type)}}};
  }
  const std::string text = header.dump();
  // The padding aligns the tensors, for readers that map the file.
  const std::string padding(-(kLengthBytes + text.size()) % 64, ' ');
  const std::uint64_t length = text.size() + padding.size();
  if (length > kMaxHeaderBytes)
    throw Error("cannot write {}: its vocabularies pass the format's limit of {} bytes", file.name(), kMaxHeaderBytes);
  file.write({reinterpret_cast<const char*>(&length), kLengthBytes});
  file.write(text);
  file.write(padding);
  // Within a string every quote is escaped, so only the key itself can match.
  return {kLengthBytes + text.find(stand_in, text.find(fmt::format(R"("{}":")", kChecksumKey))), kLengthBytes + length};
}

template <class Write>
void encode(const TensorToWrite& tensor, const Write& write) {
  if (tensor.type == StoredType::int32) return write(std::as_bytes(tensor.integers));
  tensor.produce([&](std::span<const float> values) {
    if (tensor.type == StoredType::fp32) return write(std::as_bytes(values));
    const auto write_each = [&](auto convert) {
      std::vector<decltype(convert(0))> stored(values.size());
      std::ranges::transform(values, stored.begin(), convert);
      write(std::as_bytes(std::span(stored)));
    };
    tensor.type == StoredType::bf16 ? write_each(to_bf16)
                                    : write_each([](float value) { return static_cast<std::int8_t>(value); });
  });
}

}  // namespace

void write_safetensors(const std::string& path, Metadata metadata, const TensorsToWrite& tensors) {
  Checksum checksum(metadata);
  AtomicFile output(path);
  const std::map<std::string, std::uint64_t> offsets = lay_out(tensors);
  const HeaderPlaces header = write_header(output.file(), std::move(metadata), tensors, offsets);
  for (const auto& [name, tensor] : tensors) {
    checksum.add_text(name);
    output.file().seek(header.end + offsets.at(name));
    encode(tensor, [&](std::span<const std::byte> stored) {
      const std::string_view bytes(reinterpret_cast<const char*>(stored.data()), stored.size());
      checksum.add(bytes);
      output.file().write(bytes);
    });
  }
  output.file().seek(header.checksum);
  output.file().write(checksum.digits());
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
  nlohmann::json header = parse_json(text, path());
  for (auto& [name, entry] : header.get_ref<nlohmann::json::object_t&>()) {
    if (name == "__metadata__") {
      for (auto& [key, value] : entry.get_ref<nlohmann::json::object_t&>())
        metadata_[key] = std::move(value.get_ref<std::string&>());
      continue;
    }
    const std::uint64_t begin = whole_number(entry.at("data_offsets").at(0));
    const std::uint64_t end = whole_number(entry.at("data_offsets").at(1));
    if (begin > end) throw Error("{} is damaged: tensor {} ends before it starts", path(), name);
    if (end > file_bytes - data_start) throw Error("{} is truncated: it ends before tensor {} does", path(), name);
    Shape shape;
    for (const nlohmann::json& size : entry.at("shape").get_ref<const nlohmann::json::array_t&>())
      shape.push_back(static_cast<std::int64_t>(whole_number(size)));
    tensors_[name] = {entry.at("dtype").get<std::string>(), std::move(shape), data_start + begin, end - begin};
  }
  check_layout(data_start);
}

// The format has the tensors cover the rest of the file, each byte once.
void SafetensorsReader::check_layout(std::uint64_t data_start) const {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges{{file_.size(), 0}};
  for (const auto& [name, tensor] : tensors_) ranges.emplace_back(tensor.offset, tensor.bytes);
  std::ranges::sort(ranges);
  std::uint64_t covered = data_start;
  for (const auto& [offset, bytes] : ranges) {
    if (offset < covered) throw Error("{} is damaged: its tensors overlap", path());
    if (offset > covered)
      throw Error("{} is damaged: its bytes from {} to {} belong to no tensor", path(), covered, offset);
    covered += bytes;
  }
}

std::string SafetensorsReader::take_metadata(const std::string& key) {
  auto entry = metadata_.extract(key);
  return entry ? std::move(entry.mapped()) : "";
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
  if (checksum_value(checksum.digits()) != stored->second) {
    throw Error("{} does not match its checksum: it is damaged. If you edited it, remove '{}' from its metadata",
                path(), kChecksumKey);
  }
}

const SafetensorsReader::Entry& SafetensorsReader::entry(const std::string& name) const {
  if (!has(name)) throw Error("{} lacks the tensor {}", path(), name);
  return tensors_.at(name);
}

void SafetensorsReader::expect(const std::string& name, const Shape& shape) const {
  const Entry& tensor = entry(name);
  if (tensor.type != "F32" && tensor.type != "BF16" && (tensor.type != "I8" || shape.size() != 2))
    throw Error("{}: tensor {} is {}, and not F32 or BF16{}", path(), name, tensor.type,
                shape.size() == 2 ? " or I8" : "");
  if (tensor.shape != shape) {
    throw Error("{}: tensor {} has the shape {}, but the options and vocabularies need {}", path(), name, tensor.shape,
                shape);
  }
  if (tensor.bytes != bytes_of(shape, *std::ranges::find(kTypes, tensor.type, &TypeFacts::name)))
    throw Error("{} is damaged: tensor {} does not fill its shape", path(), name);
}

void SafetensorsReader::read(const std::string& name, std::int64_t first, std::span<float> values) const {
  const Entry& tensor = tensors_.at(name);
  if (tensor.type == "F32")
    return file_.read_at(tensor.offset + first * sizeof(float), values.data(), values.size_bytes());
  if (tensor.type == "I8") {
    std::vector<std::int8_t> bytes(values.size());
    file_.read_at(tensor.offset + first, bytes.data(), bytes.size());
    std::ranges::copy(bytes, values.begin());
    return;
  }
  std::vector<std::uint16_t> halves(values.size());
  file_.read_at(tensor.offset + first * 2, halves.data(), halves.size() * 2);
  std::ranges::transform(halves, values.begin(), [](std::uint32_t half) { return std::bit_cast<float>(half << 16U); });
}

std::vector<std::int32_t> SafetensorsReader::read_integers(const std::string& name) const {
  const Entry& tensor = entry(name);
  std::vector<std::int32_t> values(tensor.bytes / sizeof(std::int32_t));
  if (tensor.type != "I32" || tensor.shape != Shape{std::ssize(values)} || tensor.bytes % sizeof(std::int32_t) != 0)
    throw Error("{} is damaged: tensor {} is not a vector of I32", path(), name);
  file_.read_at(tensor.offset, values.data(), tensor.bytes);
  return values;
}

}  // namespace nmt
