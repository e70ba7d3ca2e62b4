#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "nmt/base/errors.h"

namespace nmt {

struct HttpRequest {
  std::string method;
  std::string path;
  std::string authorization;
  // The query's fields come first, and then those of a form.
  std::vector<std::pair<std::string, std::string>> fields;
  std::string body;           // A form leaves it empty.
  bool is_too_large = false;  // The body was past the limit, and is left out.
  // Any thread may ask whether the client has left, until it responds.
  std::function<bool()> is_abandoned = [] { return false; };
};

struct HttpResponse {
  int status = 200;
  std::string body;
  const char* content_type = "application/json";
};

// Sends the response to one request. Any thread may call it, and one must, exactly once.
using Respond = std::function<void(HttpResponse)>;

// A request fails with this status, and the client gets the message.
class HttpError : public Error {
 public:
  template <typename... Args>
  HttpError(int code, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), status(code) {}

  int status;
};

}  // namespace nmt
