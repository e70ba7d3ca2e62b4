#include "nmt/monitor/monitor.h"

#include <algorithm>
#include <cctype>

#include "nmt/base/option_table.h"

namespace nmt {

void declare(OptionTable& table, MonitorOptions& options) {
  using enum Restart;
  const auto is_host = [](std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '.' || c == ':' || c == '-';
    });
  };
  table.section("Monitoring", never).per_process();
  table.add("metrics_port", options.metrics_port, {0, 65535},
            "Serve a page with the run's progress on this port, and Prometheus metrics at /metrics. 0 does not.");
  table.add_text("metrics_host", options.metrics_host, "an address or a host name", is_host,
                 "Where to listen. 0.0.0.0 lets any machine read the metrics.");
  table.add_path("tensorboard_dir", options.tensorboard_dir, "Write TensorBoard's event files into this folder.");
}

void check_options(const MonitorOptions& options, const OptionTable& table, bool trains) {
  table.needs({"metrics_host"}, options.metrics_port > 0, "-metrics_port");
  table.needs({"metrics_port", "tensorboard_dir"}, trains, "training, and not -dry_run, -profiler_steps or -advise");
}

void PrometheusObserver::on_setup() {
  if (options_.metrics_port == 0) return;
  const std::string& host = options_.metrics_host;
  const bool ipv6 = host.find(':') != std::string::npos;
  const std::string address = fmt::format("{}:{}", ipv6 ? '[' + host + ']' : host, options_.metrics_port);
  server_ = serve_metrics(host, options_.metrics_port);
  log_.info("Metrics: http://{}/metrics", address);
  log_.info("Watch the run at http://{}/", address);
}

void PrometheusObserver::on_progress(const RunningProgress& progress) {
  if (server_) server_->live_view().set(progress);
}

void PrometheusObserver::on_report(const IterationReport& report) {
  FigureObserver::on_report(report);
  if (server_) server_->live_view().add(report);
}

void PrometheusObserver::on_validation(const Validation& validation) {
  FigureObserver::on_validation(validation);
  if (server_) server_->live_view().add(validation);
}

void PrometheusObserver::publish(const std::string& group, std::int64_t /*step*/, const Figures& figures) {
  if (server_) server_->set_figures(group, figures);
}

void PrometheusObserver::on_running_profile(const profiler::Node& total) {
  if (server_) server_->set_profile(total);
}

void TensorBoardObserver::on_setup() {
  if (!folder_.empty()) events_.emplace(folder_);
}

// Events that cannot be written are no reason to lose a run.
template <class Write>
void TensorBoardObserver::write_events(const Write& write) try {
  if (events_) write(*events_);
} catch (const Error& error) {
  log_.warning("{}. TensorBoard gets no more events", error.what());
  events_.reset();
}

void TensorBoardObserver::on_start(std::int64_t step) {
  write_events([&](EventFile& events) { events.restart_at(step + 1); });
}

void TensorBoardObserver::publish(const std::string& group, std::int64_t step, const Figures& figures) {
  write_events([&](EventFile& events) { events.add_scalars(group, step, figures); });
}

}  // namespace nmt
