#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <utility>

namespace nmt {

// A failure whose message is meant for the user.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The flags or the configuration are wrong. Programs exit with status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A check could tell neither yes nor no. Programs exit with status 3.
class Undecided : public Error {
 public:
  using Error::Error;
};

// A later release wrote the file. It is not damaged, so nothing may replace it.
class NewerFormat : public Error {
 public:
  using Error::Error;
};

// A system call failed.
class SystemError : public Error {
 public:
  SystemError(int number, std::string_view action, std::string_view path)
      : Error("cannot {} {}: {}", action, path, std::generic_category().message(number)), code(number) {}

  int code;  // The call left this errno.
};

// Makes the error "cannot ACTION PATH: reason" for the system call that just failed.
inline SystemError system_error(std::string_view action, std::string_view path) { return {errno, action, path}; }

}  // namespace nmt
