#pragma once

#include "nmt/serve/api_keys.h"
#include "nmt/serve/batch_queue.h"
#include "nmt/serve/server_metrics.h"
#include "nmt/serve/translation_job.h"

namespace nmt {

// A request whose body has yet to be read, which may take longer than the other connections can wait.
struct UnreadRequest {
  HttpRequest request;
  Respond respond;

  [[nodiscard]] static std::size_t cost() { return 1; }
  [[nodiscard]] static bool joins(const UnreadRequest& /*other*/) { return false; }
};

// Answers each request, or queues it for translation. All that it refers to must outlive it.
struct Routes {
  // Answers at once a request that brings no text, and leaves any other in `unread`.
  void handle(HttpRequest request, Respond respond) const;
  void read(const UnreadRequest& unread_request) const;

  const ServeOptions& options;
  const ApiKeys& keys;
  ServedModels& models;
  BatchQueue<UnreadRequest>& unread;
  BatchQueue<TranslationJob>& queue;
  ServerMetrics& metrics;
  LogSink& log;
};

[[nodiscard]] HttpResponse error_response(int status, std::string_view message);

// Returns whether the job's client has left. The job has then had its response, and must go.
bool drop_if_abandoned(const TranslationJob& job);

}  // namespace nmt
