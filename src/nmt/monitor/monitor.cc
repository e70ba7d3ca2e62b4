#include "nmt/monitor/monitor.h"

#include <algorithm>
#include <cctype>

#include "nmt/options/option_table.h"

namespace nmt {

void declare(OptionTable& table, MonitorOptions& options) {
  const auto is_host = [](std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '.' || c == ':' || c == '-';
    });
  };
  table.section("Monitoring");
  table.add("metrics_port", options.metrics_port, {0, 65535},
            "Serve Prometheus metrics on this port, at /metrics. 0 does not.");
  table.add_text("metrics_host", options.metrics_host, "an address or a host name", is_host,
                 "Where to listen. 0.0.0.0 lets any machine read the metrics.");
  table.add("tensorboard_dir", options.tensorboard_dir, "Write TensorBoard's event files into this folder.");
}

Monitor::Monitor(const MonitorOptions& options, Log& log) : log_(log) {
  if (options.metrics_port > 0) {
    const bool ipv6 = options.metrics_host.find(':') != std::string::npos;
    const std::string address =
        fmt::format("{}:{}", ipv6 ? '[' + options.metrics_host + ']' : options.metrics_host, options.metrics_port);
    server_ = serve_metrics(address);
    log.info("Metrics: http://{}/metrics", address);
  }
  if (!options.tensorboard_dir.empty()) events_.emplace(options.tensorboard_dir);
}

// Events that cannot be written are no reason to lose a run.
template <class Write>
void Monitor::write_events(const Write& write) try {
  if (events_) write(*events_);
} catch (const Error& error) {
  log_.warning("{}. TensorBoard gets no more events", error.what());
  events_.reset();
}

void Monitor::start_at(std::int64_t step) {
  write_events([&](EventFile& events) { events.restart_at(step + 1); });
}

void Monitor::publish(std::string_view group, std::int64_t step, const Figures& figures) {
  if (server_) server_->set_figures(group, figures);
  write_events([&](EventFile& events) { events.add_scalars(group, step, figures); });
}

}  // namespace nmt
