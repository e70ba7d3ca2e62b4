#include "nmt/io/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "nmt/base/errors.h"

namespace nmt {
namespace {

constexpr mode_t kNewFileMode = 0666;  // The umask narrows it.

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

File create_locked(const std::string& path, const std::string& name) {
  while (true) {
    const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, kNewFileMode);
    if (descriptor < 0) throw system_error("write", name);
    File file(descriptor, name);
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      throw FileBusy("{} is in use by another process", name);
    // The file's last holder may have moved or removed it since it was opened.
    struct stat named{};
    if (stat(path.c_str(), &named) != 0 || named.st_ino != status_of(descriptor, name).st_ino) continue;
    if (ftruncate(descriptor, 0) != 0) throw system_error("write", name);
    return file;
  }
}

// Returns the path at which a chain of links ends, whether or not a file is there. A link in /proc stands for an open
// file, and is left as it is.
std::filesystem::path behind_links(std::filesystem::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code unknown;
  for (int links = 0; links < kMaxLinks && is_symlink(path, unknown); ++links) {
    if (canonical(absolute(path).parent_path(), unknown).string().starts_with("/proc/")) break;
    path = path.parent_path() / read_symlink(path);
  }
  return path;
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
  if (path == "-") return {dup(STDOUT_FILENO), "standard output"};
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, kNewFileMode);
  if (descriptor < 0) throw system_error("write", path);
  return {descriptor, path};
}

File File::continue_at(const std::string& path, std::uint64_t bytes) {
  File file(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, kNewFileMode), path);
  if (file.descriptor_ < 0 || ftruncate(file.descriptor_, static_cast<off_t>(bytes)) != 0)
    throw system_error("write", path);
  return file;
}

File File::nameless(const std::string& path) {
  std::string name = path + ".XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) throw system_error("write", path);
  unlink(name.c_str());
  return {descriptor, path};
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

bool File::is_regular() const { return S_ISREG(status_of(descriptor_, name_).st_mode); }

std::uint64_t File::size() const { return status_of(descriptor_, name_).st_size; }

std::int64_t File::modification_time() const {
  const timespec time = status_of(descriptor_, name_).st_mtim;
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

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

void File::seek(std::uint64_t offset) {
  if (lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) throw system_error("seek in", name_);
}

void File::sync() {
  // EINVAL means that there is nothing to sync.
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw system_error("write", name_);
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) throw system_error("write", name_);
}

LockedFile::LockedFile(std::string path, const std::string& name)
    : path_(std::move(path)), file_(create_locked(path_, name)) {}

LockedFile::~LockedFile() {
  if (!path_.empty()) unlink(path_.c_str());
}

bool LockedFile::is_held() const { return flock(file_.descriptor(), LOCK_EX | LOCK_NB) == 0; }

void LockedFile::keep_as(const std::string& path) {
  if (std::rename(path_.c_str(), path.c_str()) != 0) throw system_error("write", path);
  path_.clear();
}

AtomicFile::AtomicFile(const std::string& path)
    : path_(behind_links(path)), temporary_(path_ + std::string(kSuffix), path) {
  struct stat old{};
  if (stat(path_.c_str(), &old) != 0) return;

  // Only root may keep another user as the owner. The rights of a group that cannot be kept must not pass to ours.
  const int descriptor = file().descriptor();
  const bool keeps_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 || fchown(descriptor, -1, old.st_gid) == 0;
  mode_ = old.st_mode & (keeps_group ? ACCESSPERMS : S_IRWXU | S_IRWXO);
  fchmod(descriptor, *mode_ | S_IWUSR);  // The next process must be able to take over what a killed one leaves.
}

void AtomicFile::commit() {
  const int written = file().descriptor();
  if (mode_) fchmod(written, *mode_);
  file().sync();
  temporary_.keep_as(path_);
  // The new name survives a power cut only once its folder is on disk too.
  const std::string folder = std::filesystem::absolute(path_).parent_path();
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor >= 0) File(descriptor, folder).sync();
}

bool can_replace(const std::string& path) {
  std::error_code unknown;
  const std::filesystem::file_status status = std::filesystem::symlink_status(behind_links(path), unknown);
  return path != "-" && (!exists(status) || is_regular_file(status));
}

bool can_read_twice(const std::string& path) {
  std::error_code unknown;
  return path != "-" && !path.starts_with("/dev/std") && !path.starts_with("/dev/fd/") &&
         std::filesystem::is_regular_file(path, unknown);
}

std::string keep_copy(const std::string& path) {
  int number = 1;
  while (std::filesystem::exists(fmt::format("{}.{}", path, number))) ++number;
  std::string copy = fmt::format("{}.{}", path, number);
  std::filesystem::copy_file(path, copy);
  return copy;
}

}  // namespace nmt
