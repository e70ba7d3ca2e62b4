#include "nmt/data/block_file.h"

#include <sys/mman.h>
#include <xxhash.h>

#include <array>
#include <bit>
#include <cstring>

#include "nmt/base/json.h"

namespace nmt {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kDataMagic = "nmt-data";
constexpr std::size_t kNumberBytes = sizeof(std::uint64_t);

std::string numbers_as_text(const std::vector<std::uint64_t>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * kNumberBytes};
}

}  // namespace

BlockFileWriter::BlockFileWriter(const std::string& path)
    : output_(path), block_(std::string(kDataMagic) + numbers_as_text({kDataVersion})) {}

std::uint64_t BlockFileWriter::begin_array() {
  constexpr std::array<std::byte, kNumberBytes> kZeros{};
  write(std::span(kZeros).first(-block_.size() % kNumberBytes));
  return checksums_.size() * kDataBlockBytes + block_.size();
}

void BlockFileWriter::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::size_t part = std::min(bytes.size(), kDataBlockBytes - block_.size());
    block_.append(reinterpret_cast<const char*>(bytes.data()), part);
    bytes = bytes.subspan(part);
    if (block_.size() == kDataBlockBytes) end_block();
  }
}

void BlockFileWriter::end_block() {
  checksums_.push_back(XXH3_64bits(block_.data(), block_.size()));
  output_.file().write(block_);
  block_.clear();
}

void BlockFileWriter::commit(const nlohmann::json& index) {
  const std::uint64_t payload_bytes = begin_array();
  if (!block_.empty()) end_block();
  const std::string tail = numbers_as_text(checksums_) + dump_json(index) + numbers_as_text({payload_bytes});
  output_.file().write(tail + numbers_as_text({XXH3_64bits(tail.data(), tail.size())}));
  output_.commit();
}

BlockFile::BlockFile(const std::string& path) : path_(path) {
  constexpr std::uint64_t kVerifiedAtOnce = 256'000'000;
  constexpr std::uint64_t kMaxTailBytes = 1'000'000'000;
  const File file = File::open(path);
  if (!file.is_regular()) throw Error("{} must be a plain file, since it is mapped", file.name());
  const std::uint64_t size = file.size();
  std::string magic(kDataMagic.size(), ' ');
  if (size >= 4 * kNumberBytes) file.read_at(0, magic.data(), magic.size());
  if (magic != kDataMagic) throw Error("{} is not a file of nmt-preprocess", path);

  void* data = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (data == MAP_FAILED) throw system_error("map", path);
  mapping_.reset(data, [size](void* mapped) { munmap(mapped, size); });
  if (const std::uint64_t version = number_at(kNumberBytes); version != kDataVersion) {
    throw Error("{} has format version {}, but this release reads version {}. Upgrade nmt", path, version,
                kDataVersion);
  }
  const std::uint64_t index_end = size - 2 * kNumberBytes;
  payload_bytes_ = number_at(index_end);
  if (payload_bytes_ > index_end || index_end - payload_bytes_ > kMaxTailBytes ||
      XXH3_64bits(start() + payload_bytes_, size - kNumberBytes - payload_bytes_) != number_at(size - kNumberBytes)) {
    throw damaged("it is truncated, or its index has changed");
  }
  verified_.resize((payload_bytes_ + kDataBlockBytes - 1) / kDataBlockBytes);
  const char* text = reinterpret_cast<const char*>(start());
  const std::uint64_t index_start = std::min(payload_bytes_ + verified_.size() * kNumberBytes, index_end);
  try {
    index_ = parse_json({text + index_start, text + index_end}, path);
  } catch (const nlohmann::json::exception&) {
    throw damaged("its index is not JSON");
  }
  if (payload_bytes_ <= kVerifiedAtOnce) verify({start(), payload_bytes_});
}

void BlockFile::verify(std::span<const std::byte> bytes) const {
  const std::uint64_t first = bytes.data() - start();
  for (std::uint64_t block = first / kDataBlockBytes; block * kDataBlockBytes < first + bytes.size(); ++block) {
    if (verified_[block]) continue;
    const std::uint64_t offset = block * kDataBlockBytes;
    const std::uint64_t checksum = XXH3_64bits(start() + offset, std::min(kDataBlockBytes, payload_bytes_ - offset));
    if (checksum != number_at(payload_bytes_ + block * kNumberBytes))
      throw damaged(fmt::format("the block at byte {} fails its checksum", offset));
    verified_[block] = true;
  }
}

Error BlockFile::damaged(std::string_view how) const {
  return Error("{} is damaged: {}. Run nmt-preprocess again", path_, how);
}

std::uint64_t BlockFile::number_at(std::uint64_t offset) const {
  std::uint64_t number = 0;
  std::memcpy(&number, start() + offset, sizeof(number));
  return number;
}

}  // namespace nmt
