#pragma once

#include <gmock/gmock.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

#include "nmt/base/errors.h"
#include "nmt/base/log_sinks.h"

namespace nmt::test {

inline std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

// A fixture with a folder of its own, and a log that tests can read.
class WithFiles : public testing::Test {
 protected:
  ~WithFiles() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string path(std::string_view name) const { return folder_ / name; }

  std::string write(std::string_view name, std::string_view bytes) {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

  LogSink& sink() { return sink_; }
  Log& log() { return log_; }
  [[nodiscard]] std::string logged() const { return read_file(path("log")); }

 private:
  static std::filesystem::path new_folder() {
    std::string pattern = std::filesystem::temp_directory_path() / "nmt-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw system_error("make", pattern);
    return pattern;
  }

  std::filesystem::path folder_ = new_folder();
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_{std::fopen(path("log").c_str(), "w"), std::fclose};
  StreamSink sink_{stream_.get()};
  Log log_{sink_};
};

// Matches a function that throws `Kind` with `text` in its message.
template <typename Kind = Error>
auto fails_with(const std::string& text) {
  return testing::ThrowsMessage<Kind>(testing::HasSubstr(text));
}

}  // namespace nmt::test
