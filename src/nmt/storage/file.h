#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nmt {

// An open file whose errors name it and give the system's reason.
class File {
 public:
  // For both, "-" is the standard stream.
  static File open(const std::string& path);
  static File create(const std::string& path);

  // Takes over `descriptor`.
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept;
  ~File();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_regular() const;
  [[nodiscard]] std::uint64_t size() const;

  // Whether `read_some` would return without waiting.
  [[nodiscard]] bool readable() const;
  // Returns 0 only at the end.
  std::size_t read_some(char* data, std::size_t bytes);
  void read_at(std::uint64_t offset, void* data, std::size_t bytes) const;

  void write(std::string_view bytes);
  void rewind();
  void sync();

 private:
  int descriptor_;
  std::string name_;
};

// Replaces a file all at once: whenever the process or the machine stops, the path holds the old or the new contents.
class AtomicFile {
 public:
  explicit AtomicFile(const std::string& path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  File& file() { return file_; }
  void commit();

 private:
  std::string path_;
  std::string temporary_path_;
  File file_;
  bool committed_ = false;
};

// Writes a whole file, atomically where the path allows that.
void write_file(const std::string& path, std::string_view contents);

// Throws, naming the flag, unless a file can be written at `path` without destroying one of `inputs`.
void check_output(std::string_view flag, const std::string& path, const std::vector<std::string>& inputs = {});

}  // namespace nmt
