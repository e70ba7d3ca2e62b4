#pragma once

#include <memory>
#include <optional>

#include <utility>
#include "nmt/monitor/event_file.h"
#include "nmt/monitor/metrics_server.h"
#include "nmt/train/training_observer.h"

namespace nmt {

struct MonitorOptions {
  int metrics_port = 0;
  std::string metrics_host = "127.0.0.1";
  std::string tensorboard_dir;
};

void declare(OptionTable& table, MonitorOptions& options);
// Throws if a monitor's option was given to a run on which it could have no effect.
void check_options(const MonitorOptions& options, const OptionTable& table, bool trains);

// Serves a run's figures and its profile to Prometheus, if the options name a port.
class PrometheusObserver final : public TrainingObserver {
 public:
  PrometheusObserver(MonitorOptions options, LogSink& sink) : options_(std::move(options)), log_(sink) {}

  // Throws if the port cannot be used.
  void on_setup() override;
  void on_report(const IterationReport& report) override;
  void on_validation(const Validation& validation) override;
  void on_set_validation(const std::string& name, const Validation& validation) override;
  [[nodiscard]] bool wants_running_profile() const override { return server_ != nullptr; }
  void on_running_profile(const profiler::Node& total) override;

 private:
  MonitorOptions options_;
  Log log_;
  std::unique_ptr<MetricsServer> server_;
};

// Writes a run's figures as TensorBoard's events, if the options name a folder.
class TensorBoardObserver final : public TrainingObserver {
 public:
  TensorBoardObserver(const MonitorOptions& options, LogSink& sink) : folder_(options.tensorboard_dir), log_(sink) {}

  // Throws if the folder cannot be used.
  void on_setup() override;
  void on_start(std::int64_t step) override;
  void on_report(const IterationReport& report) override;
  void on_validation(const Validation& validation) override;
  void on_set_validation(const std::string& name, const Validation& validation) override;

 private:
  template <class Write>
  void write_events(const Write& write);

  std::string folder_;
  Log log_;
  std::optional<EventFile> events_;
};

}  // namespace nmt
