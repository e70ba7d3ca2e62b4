#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include <string_view>
#include <vector>
#include "nmt/http/http.h"

namespace nmt {

struct HttpOptions {
  std::string host;
  int port = 0;  // 0 takes a free one.
  std::size_t max_body_bytes = 0;
  std::vector<std::string> allowed_origins;  // See OriginPolicy.
  std::string_view origin_advice;            // A refusal by that policy ends with this.
};

// Serves HTTP from one thread of its own, which waits for no client and no answer. So a slow client holds nothing but
// its own connection, and loses even that when room is short.
class HttpServer {
 public:
  static constexpr int kMaxConnections = 1000;
  static constexpr int kIdleSeconds = 30;
  // A request's line and headers must fit in this, and so must a query.
  static constexpr std::size_t kHeadBytes = std::size_t{64} << 10U;

  // A handler runs on the server's thread, and must neither throw nor wait.
  using Handler = std::function<void(HttpRequest, Respond)>;

  // Binds the address, or throws.
  explicit HttpServer(const HttpOptions& options);
  // Every request must have had its response by then. Clients get a few seconds to read theirs.
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  [[nodiscard]] std::string url() const;
  void start(Handler handler);
  // Takes no more connections. Those that are open are still served. Any thread may call it.
  void stop_listening();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nmt
