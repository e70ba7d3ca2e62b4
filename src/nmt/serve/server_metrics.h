#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace nmt {

// The server's figures for Prometheus. Any thread may call it.
class ServerMetrics {
 public:
  ServerMetrics();
  ~ServerMetrics();
  ServerMetrics(const ServerMetrics&) = delete;
  ServerMetrics& operator=(const ServerMetrics&) = delete;

  // `route` must be one of a fixed few, since each stays in memory.
  void add_request(const std::string& route, int status, double seconds);
  void add_batch(std::size_t requests, std::size_t source_tokens);
  [[nodiscard]] std::string text(std::size_t queued_requests);

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace nmt
