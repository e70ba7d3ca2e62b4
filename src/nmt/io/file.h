#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <sys/types.h>
#include <optional>
#include "nmt/base/errors.h"

namespace nmt {

// An open file whose errors name it and give the system's reason.
class File {
 public:
  // For `open` and `create`, "-" is the standard stream.
  static File open(const std::string& path);
  static File create(const std::string& path);
  // Keeps so many bytes of a file, which is made if it is missing, and writes on from there.
  static File continue_at(const std::string& path, std::uint64_t bytes);

  // Makes a temporary file to write and read back. It lies beside `path`, goes by that name in errors, and vanishes
  // when it is closed.
  static File nameless(const std::string& path);

  // Takes over `descriptor`.
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept;
  ~File();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] bool is_regular() const;
  [[nodiscard]] std::uint64_t size() const;
  // The time is in nanoseconds.
  [[nodiscard]] std::int64_t modification_time() const;

  // Whether `read_some` would return without waiting.
  [[nodiscard]] bool readable() const;
  // Returns 0 only at the end.
  std::size_t read_some(char* data, std::size_t bytes);
  void read_at(std::uint64_t offset, void* data, std::size_t bytes) const;

  void write(std::string_view bytes);
  void seek(std::uint64_t offset);
  void sync();
  // NFS reports a full disk only here, and the destructor can report nothing.
  void close();

 private:
  int descriptor_;
  std::string name_;
};

class FileBusy : public Error {
 public:
  using Error::Error;
};

// An empty file that only this process holds. The hold ends with the process, and the file with this object.
class LockedFile {
 public:
  // Errors call it `name`. Throws FileBusy if another process holds it.
  LockedFile(std::string path, const std::string& name);
  ~LockedFile();
  LockedFile(const LockedFile&) = delete;
  LockedFile& operator=(const LockedFile&) = delete;

  File& file() { return file_; }
  // A file system without locks gives false, since going on there is better than never training.
  [[nodiscard]] bool is_held() const;
  // Moves it to `path` for good.
  void keep_as(const std::string& path);

 private:
  std::string path_;
  File file_;
};

// Replaces a file all at once: whenever the process or the machine stops, the path holds the old or the new contents.
class AtomicFile {
 public:
  // The temporary file's name is fixed, so what a killed process leaves behind is taken over by the next.
  static constexpr std::string_view kSuffix = ".nmt-tmp";

  // A link is followed. The new file has the permissions of the old one.
  explicit AtomicFile(const std::string& path);

  File& file() { return temporary_.file(); }
  void commit();

 private:
  std::string path_;
  LockedFile temporary_;
  std::optional<mode_t> mode_;
};

// Pipes, terminals and names for open files, such as /dev/stdout, are written through, and never replaced.
[[nodiscard]] bool can_replace(const std::string& path);

// Regular files can be read twice, and pipes and standard input cannot.
[[nodiscard]] bool can_read_twice(const std::string& path);

// Copies a file to the first free one of PATH.1, PATH.2 and so on, and returns that path.
std::string keep_copy(const std::string& path);

}  // namespace nmt
