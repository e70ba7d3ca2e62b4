#pragma once

#include <memory>

#include "nmt/base/log.h"
#include "nmt/monitor/live_view.h"
#include "profiler/tree.h"

namespace nmt {

// Answers Prometheus and the live page from a thread of its own, with the values that were last set. Setting never
// waits for a client.
class MetricsServer {
 public:
  virtual ~MetricsServer() = default;

  // Sets gauges named nmt_GROUP_NAME.
  virtual void set_figures(std::string_view group, const Figures& figures) = 0;
  virtual void set_profile(const profiler::Node& running_total) = 0;
  [[nodiscard]] virtual LiveView& live_view() = 0;
};

// Throws if it cannot listen there, or if the build has no HTTP server.
[[nodiscard]] std::unique_ptr<MetricsServer> serve_metrics(const std::string& host, int port);

}  // namespace nmt
