#pragma once

#include "nmt/serve/api_keys.h"
#include "nmt/serve/batch_queue.h"
#include "nmt/serve/server_metrics.h"
#include "nmt/serve/translation_job.h"

namespace nmt {

// Answers each request at once, or queues it for translation. All that it refers to must outlive it.
struct Routes {
  static constexpr std::size_t kMaxTexts = 1000;

  void handle(const HttpRequest& request, Respond respond) const;

  const ServeOptions& options;
  const ApiKeys& keys;
  ServedModels& models;
  BatchQueue<TranslationJob>& queue;
  ServerMetrics& metrics;
  LogSink& log;
};

[[nodiscard]] HttpResponse error_response(int status, std::string_view message);

}  // namespace nmt
