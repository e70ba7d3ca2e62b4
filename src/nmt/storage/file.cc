#include "nmt/storage/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <utility>

#include "nmt/errors.h"

namespace nmt {
namespace {

constexpr mode_t kNewFileMode = 0666;  // before the umask

template <class Call>
auto retrying(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

struct stat status_of(int descriptor, const std::string& name) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) throw system_error("examine", name);
  return status;
}

File create_as(const std::string& path, const std::string& name) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, kNewFileMode);
  if (descriptor < 0) throw system_error("write", name);
  return {descriptor, name};
}

// Renaming would replace a link or a device, such as /dev/stdout, where the user means to write through it.
bool can_replace(const std::string& path) {
  std::error_code unknown;
  const std::filesystem::file_status status = std::filesystem::symlink_status(path, unknown);
  return path != "-" && (!exists(status) || is_regular_file(status));
}

}  // namespace

File File::open(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw system_error("read", name);
  File file(descriptor, name);
  if (S_ISDIR(status_of(descriptor, name).st_mode)) throw Error("cannot read {}: it is a folder", name);
  return file;
}

File File::create(const std::string& path) {
  return path == "-" ? File(dup(STDOUT_FILENO), "standard output") : create_as(path, path);
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool File::is_regular() const { return S_ISREG(status_of(descriptor_, name_).st_mode); }

std::uint64_t File::size() const { return status_of(descriptor_, name_).st_size; }

bool File::readable() const {
  pollfd request{descriptor_, POLLIN, 0};
  return retrying([&] { return poll(&request, 1, 0); }) != 0;
}

std::size_t File::read_some(char* data, std::size_t bytes) {
  const ssize_t count = retrying([&] { return read(descriptor_, data, bytes); });
  if (count < 0) throw system_error("read", name_);
  return count;
}

void File::read_at(std::uint64_t offset, void* data, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = retrying([&] {
      return pread(descriptor_, static_cast<char*>(data) + done, bytes - done, static_cast<off_t>(offset + done));
    });
    if (count < 0) throw system_error("read", name_);
    if (count == 0) throw Error("{} is truncated", name_);
    done += count;
  }
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = retrying([&] { return ::write(descriptor_, bytes.data(), bytes.size()); });
    if (count < 0) throw system_error("write", name_);
    bytes.remove_prefix(count);
  }
}

void File::rewind() {
  if (lseek(descriptor_, 0, SEEK_SET) < 0) throw system_error("rewind", name_);
}

void File::sync() {
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw system_error("write", name_);  // EINVAL: nothing to sync
}

AtomicFile::AtomicFile(const std::string& path)
    : path_(path), temporary_path_(fmt::format("{}.{}.tmp", path, getpid())), file_(create_as(temporary_path_, path)) {}

AtomicFile::~AtomicFile() {
  if (!committed_) unlink(temporary_path_.c_str());
}

void AtomicFile::commit() {
  file_.sync();
  if (std::rename(temporary_path_.c_str(), path_.c_str()) != 0) throw system_error("write", path_);
  committed_ = true;
  // The new name survives a power cut only once its folder is on disk too.
  const std::string folder = std::filesystem::absolute(path_).parent_path();
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor >= 0) File(descriptor, folder).sync();
}

void write_file(const std::string& path, std::string_view contents) {
  if (!can_replace(path)) return File::create(path).write(contents);
  AtomicFile output(path);
  output.file().write(contents);
  output.commit();
}

void check_output(std::string_view flag, const std::string& path, const std::vector<std::string>& inputs) {
  std::error_code unknown;
  for (const std::string& input : inputs) {
    if (path != "-" && std::filesystem::is_regular_file(path, unknown) &&
        std::filesystem::equivalent(path, input == "-" ? "/dev/stdin" : input, unknown)) {
      throw UsageError("{} {} would overwrite the input {}", flag, path, input);
    }
  }
  if (std::filesystem::is_directory(path, unknown)) throw Error("{}: {} is a folder", flag, path);
  try {
    if (can_replace(path)) const AtomicFile probe(path);
  } catch (const Error& error) {
    throw Error("{}: {}", flag, error.what());
  }
}

}  // namespace nmt
