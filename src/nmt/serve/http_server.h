#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "nmt/serve/http.h"

namespace nmt {

// Serves HTTP from one thread of its own, which waits for no client and no answer. So a slow client holds nothing but
// its own connection.
class HttpServer {
 public:
  static constexpr int kMaxConnections = 1000;
  static constexpr int kIdleSeconds = 30;
  // A request's line and headers must fit in this, and so must a query.
  static constexpr std::size_t kHeadBytes = std::size_t{64} << 10U;

  // A handler runs on the server's thread, and must neither throw nor wait.
  using Handler = std::function<void(const HttpRequest&, Respond)>;

  // Binds the address, or throws. Port 0 takes a free one.
  HttpServer(const std::string& host, int port, std::size_t max_body_bytes);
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
