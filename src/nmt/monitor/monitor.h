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

// Hands every kind of figures to one function, under the name of their group.
class FigureObserver : public TrainingObserver {
 public:
  void on_report(const IterationReport& report) override { publish("train", report.step, report.figures()); }
  void on_validation(const Validation& validation) override { publish("valid", validation.step, validation.figures()); }
  void on_set_validation(const std::string& name, const Validation& validation) final {
    publish("valid_" + name, validation.step, validation.figures());
  }

 private:
  virtual void publish(const std::string& group, std::int64_t step, const Figures& figures) = 0;
};

// Serves a run's figures and its profile to Prometheus and as a page, if the options name a port.
class PrometheusObserver final : public FigureObserver {
 public:
  PrometheusObserver(MonitorOptions options, LogSink& sink) : options_(std::move(options)), log_(sink) {}

  // Throws if the port cannot be used.
  void on_setup() override;
  [[nodiscard]] bool wants_running_profile() const override { return server_ != nullptr; }
  void on_running_profile(const profiler::Node& total) override;
  void on_progress(const RunningProgress& progress) override;
  void on_report(const IterationReport& report) override;
  void on_validation(const Validation& validation) override;

 private:
  void publish(const std::string& group, std::int64_t step, const Figures& figures) override;

  MonitorOptions options_;
  Log log_;
  std::unique_ptr<MetricsServer> server_;
};

// Writes a run's figures as TensorBoard's events, if the options name a folder.
class TensorBoardObserver final : public FigureObserver {
 public:
  TensorBoardObserver(const MonitorOptions& options, LogSink& sink) : folder_(options.tensorboard_dir), log_(sink) {}

  // Throws if the folder cannot be used.
  void on_setup() override;
  void on_start(std::int64_t step) override;

 private:
  void publish(const std::string& group, std::int64_t step, const Figures& figures) override;
  template <class Write>
  void write_events(const Write& write);

  std::string folder_;
  Log log_;
  std::optional<EventFile> events_;
};

}  // namespace nmt
