#pragma once

#include <memory>
#include <optional>

#include "nmt/monitor/event_file.h"
#include "nmt/monitor/metrics_server.h"

namespace nmt {

struct MonitorOptions {
  int metrics_port = 0;
  std::string metrics_host = "127.0.0.1";
  std::string tensorboard_dir;
};

void declare(OptionTable& table, MonitorOptions& options);

// Shows a run's figures to Prometheus and to TensorBoard, as far as the options ask.
class Monitor {
 public:
  // Throws if the port or the folder cannot be used.
  Monitor(const MonitorOptions& options, Log& log);

  [[nodiscard]] bool serves() const { return server_ != nullptr; }

  // Training goes on after that many updates.
  void start_at(std::int64_t step);
  // `group` is train or valid.
  void publish(std::string_view group, std::int64_t step, const Figures& figures);
  void publish(const profiler::Node& running_total) { server_->set_profile(running_total); }

 private:
  template <class Write>
  void write_events(const Write& write);

  Log& log_;
  std::unique_ptr<MetricsServer> server_;
  std::optional<EventFile> events_;
};

}  // namespace nmt
