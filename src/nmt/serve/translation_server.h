#pragma once

#include <mutex>

#include "nmt/http/http_server.h"
#include "nmt/serve/routes.h"

namespace nmt {

// Translates for HTTP clients. One thread has the connections, a second reads and checks each request, and the one that
// calls `run` translates those that have come together as a batch.
class TranslationServer {
 public:
  // Takes the port, and then loads the models with all the memory that they will need.
  TranslationServer(ServeOptions options, LogSink& sink);

  // Serves until `stop`, and then finishes the requests that it has accepted.
  void run();
  // Any thread may call it, at any time.
  void stop();

 private:
  // All three threads log.
  class LockedSink final : public LogSink {
   public:
    explicit LockedSink(LogSink& sink) : sink_(sink) {}
    void write(const LogRecord& record) override {
      const std::scoped_lock lock(mutex_);
      sink_.write(record);
    }

   private:
    LogSink& sink_;
    std::mutex mutex_;
  };

  [[nodiscard]] std::vector<HttpResponse> translate(std::span<TranslationJob> jobs);

  ServeOptions options_;
  LockedSink sink_;
  Log log_{sink_};
  ApiKeys keys_;
  ServedModels models_;
  BatchQueue<UnreadRequest> unread_{HttpServer::kMaxConnections, 0};
  BatchQueue<TranslationJob> queue_;
  ServerMetrics metrics_;
  Routes routes_{options_, keys_, models_, unread_, queue_, metrics_, sink_};
  HttpServer http_;  // The HTTP server comes last, since its thread uses all the rest.
};

}  // namespace nmt
