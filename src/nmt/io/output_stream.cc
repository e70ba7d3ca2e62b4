#include "nmt/io/output_stream.h"

#include <archive.h>
#include <archive_entry.h>

#include <filesystem>
#include <map>

#include <unistd.h>
#include "nmt/base/errors.h"
#include "nmt/base/strings.h"

namespace nmt {

OutputStream::OutputStream(File& file)
    : file_(file), is_terminal_(isatty(file.descriptor()) != 0), compressor_(nullptr, archive_write_free) {
  static const std::map<std::string, int> filters{{".gz", ARCHIVE_FILTER_GZIP},
                                                  {".xz", ARCHIVE_FILTER_XZ},
                                                  {".bz2", ARCHIVE_FILTER_BZIP2},
                                                  {".zst", ARCHIVE_FILTER_ZSTD}};
  const auto filter = filters.find(std::filesystem::path(file.name()).extension());
  if (filter == filters.end()) return;

  compressor_.reset(archive_write_new());
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
  if (!compressor_ || !entry) throw std::bad_alloc();
  const auto pass_on = [](archive* /*archive*/, void* context, const void* data, std::size_t bytes) -> la_ssize_t {
    auto& stream = *static_cast<OutputStream*>(context);
    try {
      stream.file_.write({static_cast<const char*>(data), bytes});
      return static_cast<la_ssize_t>(bytes);
    } catch (...) {
      stream.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  check(archive_write_add_filter(compressor_.get(), filter->second));
  check(archive_write_set_format_raw(compressor_.get()));
  check(archive_write_set_bytes_per_block(compressor_.get(), 0));  // Blocks would pad the file with zeros.
  check(archive_write_open(compressor_.get(), this, nullptr, pass_on, nullptr));
  check(archive_write_header(compressor_.get(), entry.get()));
}

void OutputStream::write(std::string_view bytes) {
  if (!compressor_) return is_terminal_ ? file_.write(escape_controls(bytes, "\t\n")) : file_.write(bytes);
  // libarchive takes at most INT_MAX bytes in a call.
  while (!bytes.empty()) {
    const la_ssize_t count = archive_write_data(compressor_.get(), bytes.data(), bytes.size());
    check(count);
    bytes.remove_prefix(count);
  }
}

void OutputStream::finish() {
  if (compressor_) check(archive_write_close(compressor_.get()));
}

void OutputStream::check(long status) const {
  if (failure_) std::rethrow_exception(failure_);
  if (status >= 0) return;
  const char* reason = archive_error_string(compressor_.get());
  throw Error("cannot compress {}: {}", file_.name(), reason != nullptr ? reason : "no reason given");
}

OutputFile::OutputFile(const std::string& path)
    : stream_(can_replace(path) ? replacement_.emplace(path).file() : direct_.emplace(File::create(path))) {
  if (replacement_ && access(path.c_str(), W_OK) != 0 && errno != ENOENT) throw system_error("write", path);
}

void OutputFile::commit() {
  stream_.finish();
  if (replacement_) replacement_->commit();
  if (direct_) direct_->close();
}

void write_file(const std::string& path, std::string_view contents) {
  OutputFile output(path);
  output.write(contents);
  output.commit();
}

}  // namespace nmt
