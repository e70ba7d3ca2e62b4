#include "nmt/io/byte_source.h"

#include <archive.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>
#include <utility>
#include <vector>

#include "nmt/base/errors.h"

namespace nmt {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{64} << 10U;

// Tapes and block devices pad a compressed file with zeros, and editors add a line end.
constexpr std::string_view kPadding("\0\r\n", 3);

class FileSource final : public ByteSource {
 public:
  explicit FileSource(File file) : file_(std::move(file)) {}

  bool read(std::string& bytes) override {
    if (ended_) return false;  // A terminal would wait again after its end-of-file.
    const std::size_t count = file_.read_some(piece_.data(), piece_.size());
    bytes.append(piece_.data(), count);
    ended_ = count == 0;
    return !ended_;
  }

  [[nodiscard]] bool readable() const override { return ended_ || file_.readable(); }

 private:
  File file_;
  std::array<char, kPieceBytes> piece_{};
  bool ended_ = false;
};

// Converts a stream that starts with one of its signatures, and passes any other through.
class Filter : public ByteSource {
 public:
  Filter(std::unique_ptr<ByteSource> source, std::string name, std::vector<std::string_view> signatures)
      : source_(std::move(source)), name_(std::move(name)), signatures_(std::move(signatures)) {}

  bool read(std::string& bytes) final {
    const bool more = has_output_ || source_->read(input_);
    if (state_ == State::undecided) decide(more);
    if (state_ == State::converting) {
      has_output_ = convert(input_, bytes);
      if (!more && !has_output_) finish();
    } else if (state_ == State::passing) {
      bytes += input_;
      input_.clear();
    }
    return more || has_output_;
  }

  [[nodiscard]] bool readable() const final { return has_output_ || source_->readable(); }

 protected:
  // Consumes what it can of `input`. Returns whether it has more to give without further input.
  virtual bool convert(std::string& input, std::string& output) = 0;
  // Throws if the stream ended in the middle of something.
  virtual void finish() = 0;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] ByteSource& source() { return *source_; }

 private:
  enum class State : std::uint8_t { undecided, converting, passing };

  void decide(bool more) {
    if (std::ranges::any_of(signatures_, [&](auto signature) { return input_.starts_with(signature); })) {
      state_ = State::converting;
    } else if (!more ||
               std::ranges::none_of(signatures_, [&](auto signature) { return signature.starts_with(input_); })) {
      state_ = State::passing;
    }
  }

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  std::vector<std::string_view> signatures_;
  std::string input_;
  State state_ = State::undecided;
  bool has_output_ = false;
};

// zlib checks each member's CRC and gives out text as soon as it has any. libarchive 3.6 does neither: it reads a
// damaged gzip file as wrong text, and holds a pipe's first line back.
class GzipFilter final : public Filter {
 public:
  GzipFilter(std::unique_ptr<ByteSource> source, std::string name)
      : Filter(std::move(source), std::move(name), {"\x1f\x8b"}) {
    constexpr int kGzipWindow = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
  }
  ~GzipFilter() override { inflateEnd(&stream_); }
  GzipFilter(const GzipFilter&) = delete;
  GzipFilter& operator=(const GzipFilter&) = delete;

 private:
  bool convert(std::string& input, std::string& output) override {
    if (between_members_) input.erase(0, input.find_first_not_of(kPadding));
    if (between_members_ && input.empty()) return false;
    stream_.next_in = reinterpret_cast<Bytef*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(piece_.data());
    stream_.avail_out = piece_.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      throw Error("{}: damaged gzip data ({})", name(), stream_.msg != nullptr ? stream_.msg : "no reason given");
    }
    output.append(piece_.data(), piece_.size() - stream_.avail_out);
    input.erase(0, input.size() - stream_.avail_in);
    between_members_ = status == Z_STREAM_END;  // Joined gzip files are one valid file.
    if (between_members_) inflateReset(&stream_);
    return !input.empty() || stream_.avail_out == 0;
  }

  void finish() override {
    if (!between_members_) throw Error("{}: the gzip data is truncated", name());
  }

  z_stream stream_{};
  std::array<char, kPieceBytes> piece_{};
  bool between_members_ = false;
};

// libarchive pulls its input, so this filter reads its source itself once it has begun.
class ArchiveFilter final : public Filter {
 public:
  ArchiveFilter(std::unique_ptr<ByteSource> source, std::string name)
      : Filter(std::move(source), std::move(name), {"\3757zXZ", "BZh", "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"}) {}

 private:
  bool convert(std::string& input, std::string& output) override {
    if (ended_) return false;
    if (!archive_) open(input);
    const la_ssize_t count = ended_ ? 0 : archive_read_data(archive_.get(), piece_.data(), piece_.size());
    check(count);
    output.append(piece_.data(), count);
    ended_ = count == 0;
    return !ended_;
  }

  // libarchive stops in silence where a joined file's next part has a damaged header.
  void finish() override {
    while (pull() > 0) {
    }
    if (end_of_data_ > archive_filter_bytes(archive_.get(), -1))
      throw Error("{}: damaged compressed data (other bytes follow its end)", name());
  }

  void open(std::string& input) {
    first_piece_ = std::exchange(input, {});
    archive_.reset(archive_read_new());
    if (!archive_) throw std::bad_alloc();
    for (const auto support :
         {archive_read_support_filter_xz, archive_read_support_filter_bzip2, archive_read_support_filter_zstd,
          archive_read_support_format_raw, archive_read_support_format_empty}) {
      check(support(archive_.get()));
    }
    check(archive_read_open(archive_.get(), this, nullptr, &ArchiveFilter::supply, nullptr));
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    check(status);
    ended_ = status == ARCHIVE_EOF;
  }

  std::size_t pull() {
    compressed_ = std::exchange(first_piece_, {});
    while (compressed_.empty() && source().read(compressed_)) {
    }
    if (const std::size_t last = compressed_.find_last_not_of(kPadding); last != std::string::npos)
      end_of_data_ = bytes_pulled_ + static_cast<std::int64_t>(last) + 1;
    bytes_pulled_ += std::ssize(compressed_);
    return compressed_.size();
  }

  static la_ssize_t supply(archive* /*archive*/, void* context, const void** data) noexcept {
    auto& filter = *static_cast<ArchiveFilter*>(context);
    try {
      const auto count = static_cast<la_ssize_t>(filter.pull());
      *data = filter.compressed_.data();
      return count;
    } catch (...) {
      filter.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  void check(la_ssize_t status) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status >= 0) return;
    const char* reason = archive_error_string(archive_.get());
    throw Error("{}: damaged or truncated compressed data ({})", name(),
                reason != nullptr ? reason : "no reason given");
  }

  std::string first_piece_;
  std::string compressed_;
  std::int64_t bytes_pulled_ = 0;
  std::int64_t end_of_data_ = 0;  // Only padding has come after this many bytes.
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{nullptr, archive_read_free};
  std::array<char, kPieceBytes> piece_{};
  bool ended_ = false;
};

// A zip file may hold any number of files, or be a workbook.
class ZipRefusal final : public Filter {
 public:
  ZipRefusal(std::unique_ptr<ByteSource> source, std::string name)
      : Filter(std::move(source), std::move(name), {"PK\3\4"}) {}

 private:
  bool convert(std::string& /*input*/, std::string& /*output*/) override {
    throw Error("{} is a zip file. Unpack it first, or save a workbook or a document as CSV or as text", name());
  }
  void finish() override {}
};

// ICU reads the byte-order mark, and holds back a character that is cut between two pieces.
class Utf16Filter final : public Filter {
 public:
  Utf16Filter(std::unique_ptr<ByteSource> source, std::string name)
      : Filter(std::move(source), std::move(name), {"\xff\xfe", "\xfe\xff"}) {
    UErrorCode status = U_ZERO_ERROR;
    converter_.adoptInstead(ucnv_open("UTF-16", &status));
    ucnv_setToUCallBack(converter_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
    if (U_FAILURE(status) != 0) throw std::bad_alloc();
  }

 private:
  bool convert(std::string& input, std::string& output) override {
    std::u16string units(input.size() / 2 + 2, 0);  // The two more are for a character that was held back.
    for (const char* in = input.data(); in != input.data() + input.size();) {
      char16_t* out = units.data();
      UErrorCode status = U_ZERO_ERROR;
      ucnv_toUnicode(converter_.getAlias(), &out, out + units.size(), &in, input.data() + input.size(), nullptr, 0,
                     &status);
      icu::UnicodeString(units.data(), static_cast<std::int32_t>(out - units.data())).toUTF8String(output);
      // A lone surrogate becomes a byte that is not UTF-8, so that its line is reported like any other bad one.
      if (U_FAILURE(status) != 0) output += '\xff';
    }
    input.clear();
    return false;
  }

  void finish() override {
    UErrorCode status = U_ZERO_ERROR;
    if (ucnv_toUCountPending(converter_.getAlias(), &status) != 0)
      throw Error("{}: the UTF-16 text ends in the middle of a character", name());
  }

  icu::LocalUConverterPointer converter_;
};

}  // namespace

std::unique_ptr<ByteSource> decompress(File file) {
  const std::string name = file.name();
  auto stored = std::make_unique<ZipRefusal>(std::make_unique<FileSource>(std::move(file)), name);
  return std::make_unique<ArchiveFilter>(std::make_unique<GzipFilter>(std::move(stored), name), name);
}

std::unique_ptr<ByteSource> decode(File file) {
  const std::string name = file.name();
  return std::make_unique<Utf16Filter>(decompress(std::move(file)), name);
}

std::optional<std::string> read_text(File file, std::size_t max_bytes) {
  const std::unique_ptr<ByteSource> source = decode(std::move(file));
  std::string text;
  while (source->read(text)) {
    if (text.size() > max_bytes) return std::nullopt;
  }
  return text;
}

}  // namespace nmt
