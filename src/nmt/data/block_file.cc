#include "nmt/data/block_file.h"

#include <xxhash.h>

#include <array>
#include <bit>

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

BlockFile::BlockFile(const std::string& path) : file_(File::open(path)) {
  constexpr std::uint64_t kVerifiedAtOnce = 256'000'000;
  if (!file_.is_regular()) throw Error("{} must be a plain file, since it is read in any order", file_.name());
  size_ = file_.size();
  modified_ = file_.modification_time();
  std::string magic(kDataMagic.size(), ' ');
  if (size_ >= 4 * kNumberBytes) read_bytes(0, magic.data(), magic.size());
  if (magic != kDataMagic) throw Error("{} is not a file of nmt-preprocess", path);
  if (const std::uint64_t version = number_at(kNumberBytes); version != kDataVersion) {
    throw NewerFormat("{} has format version {}, but this release reads version {}. Upgrade nmt", path, version,
                      kDataVersion);
  }
  read_tail();
  if (payload_bytes_ <= kVerifiedAtOnce) verify(0, payload_bytes_);
}

void BlockFile::read_tail() {
  constexpr std::uint64_t kMaxTailBytes = 1'000'000'000;
  const std::uint64_t index_end = size_ - 2 * kNumberBytes;
  payload_bytes_ = number_at(index_end);
  const auto truncated = [&] { return damaged("it is truncated, or its index has changed"); };
  if (payload_bytes_ > index_end || index_end - payload_bytes_ > kMaxTailBytes) throw truncated();
  std::string tail(size_ - kNumberBytes - payload_bytes_, '\0');
  read_bytes(payload_bytes_, tail.data(), tail.size());
  if (XXH3_64bits(tail.data(), tail.size()) != number_at(size_ - kNumberBytes)) throw truncated();

  tail.resize(tail.size() - kNumberBytes);
  verified_.resize((payload_bytes_ + kDataBlockBytes - 1) / kDataBlockBytes);
  if (verified_.size() * kNumberBytes > tail.size()) throw truncated();
  checksums_.resize(verified_.size());
  read_bytes(payload_bytes_, checksums_.data(), checksums_.size() * kNumberBytes);
  try {
    index_ = parse_json(tail.erase(0, checksums_.size() * kNumberBytes), file_.name());
  } catch (const nlohmann::json::exception&) {
    throw damaged("its index is not JSON");
  }
}

void BlockFile::read_bytes(std::uint64_t offset, void* data, std::size_t bytes) const try {
  file_.read_at(offset, data, bytes);
} catch (const Error&) {
  if (file_.size() != size_ || file_.modification_time() != modified_) throw changed();
  throw;
}

void BlockFile::verify(std::uint64_t offset, std::uint64_t bytes) const {
  std::string contents;
  for (std::uint64_t block = offset / kDataBlockBytes; block * kDataBlockBytes < offset + bytes; ++block) {
    if (verified_[block]) continue;
    const std::uint64_t start = block * kDataBlockBytes;
    contents.resize(std::min(kDataBlockBytes, payload_bytes_ - start));
    read_bytes(start, contents.data(), contents.size());
    if (XXH3_64bits(contents.data(), contents.size()) != checksums_[block])
      throw damaged(fmt::format("the block at byte {} fails its checksum", start));
    verified_[block] = true;
  }
}

// A new modification time alone, as from `touch`, is no reason to end a run.
void BlockFile::check_unchanged() const {
  if (file_.size() != size_) throw changed();
  const std::int64_t modified = file_.modification_time();
  if (modified == modified_) return;
  verified_.assign(verified_.size(), false);
  verify(0, payload_bytes_);
  modified_ = modified;
}

Error BlockFile::changed() const {
  return Error("{} has changed while it was in use. Put the same file back, and go on with -resume", file_.name());
}

Error BlockFile::damaged(std::string_view how) const {
  if (file_.modification_time() != modified_) return changed();
  return Error("{} is damaged: {}. Run nmt-preprocess again", file_.name(), how);
}

std::uint64_t BlockFile::number_at(std::uint64_t offset) const {
  std::uint64_t number = 0;
  read_bytes(offset, &number, sizeof(number));
  return number;
}

}  // namespace nmt
