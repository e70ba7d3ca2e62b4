#include <prometheus/metric_family.h>

#include <algorithm>
#include <map>
#include <mutex>

#include <prometheus/text_serializer.h>
#include "nmt/base/errors.h"
#include "nmt/base/system.h"
#include "nmt/http/http_server.h"
#include "nmt/monitor/live_page.h"
#include "nmt/monitor/metrics_server.h"

namespace nmt {
namespace {

using prometheus::MetricFamily;
using prometheus::MetricType;

MetricFamily one_metric(std::string name, std::string help, MetricType type, double value) {
  MetricFamily family{std::move(name), std::move(help), type, {{}}};
  family.metric[0].gauge.value = family.metric[0].counter.value = value;
  return family;
}

// The lock is held only to copy, so a slow client cannot hold it.
class LatestMetrics {
 public:
  void set(const MetricFamily& family) {
    const std::scoped_lock lock(mutex_);
    families_[family.name] = family;
  }

  [[nodiscard]] std::vector<MetricFamily> collect() const {
    std::vector<MetricFamily> all{
        one_metric("process_cpu_seconds_total", "CPU time of all threads.", MetricType::Counter, cpu_seconds()),
        one_metric("process_resident_memory_bytes", "Memory in use.", MetricType::Gauge,
                   static_cast<double>(resident_bytes()))};
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, family] : families_) all.push_back(family);
    return all;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, MetricFamily> families_;
};

class PrometheusServer final : public MetricsServer {
 public:
  PrometheusServer(const std::string& host, int port) : http_({.host = host, .port = port}) {
    http_.start([this](const HttpRequest& request, const Respond& respond) {
      if (request.path == "/") return respond({200, kLivePage, "text/html; charset=utf-8"});
      if (request.path == "/progress") return respond({200, live_view_.json()});
      if (request.path != "/metrics")
        return respond({404, "The run's page is at /, and its metrics are at /metrics\n", "text/plain"});
      respond({200, prometheus::TextSerializer().Serialize(latest_.collect()), "text/plain; version=0.0.4"});
    });
  }

  void set_figures(std::string_view group, const Figures& figures) override {
    for (const auto& [name, value] : figures) {
      latest_.set(one_metric(
          fmt::format("nmt_{}_{}", group, name),
          fmt::format("The {} of the last {} line in the log.", name, group == "train" ? "iteration" : "validation"),
          MetricType::Gauge, value));
    }
  }

  void set_profile(const profiler::Node& running_total) override {
    MetricFamily family{"nmt_profile_seconds_total", "Time in each node, with its children's.", MetricType::Counter};
    MetricFamily own{"nmt_profile_self_seconds_total", "Time in each node, without its children's.",
                     MetricType::Counter};
    const auto add = [](MetricFamily& to, const std::string& path, double seconds) {
      prometheus::ClientMetric& metric = to.metric.emplace_back();
      metric.label = {{"node", path}};
      metric.counter.value = seconds;
    };
    profiler::for_each_node(running_total, [&](const profiler::Node& node, const std::string& path, int /*depth*/) {
      add(family, path, node.seconds);
      // An open scope's own time is not yet known, and a counter may never fall.
      add(own, path, self_seconds_[path] = std::max(self_seconds_[path], node.self_seconds()));
    });
    latest_.set(family);
    latest_.set(own);
    live_view_.set(running_total);
  }

  [[nodiscard]] LiveView& live_view() override { return live_view_; }

 private:
  LatestMetrics latest_;
  LiveView live_view_;
  std::map<std::string, double> self_seconds_;
  HttpServer http_;  // The HTTP server comes last, since its thread reads the rest.
};

}  // namespace

std::unique_ptr<MetricsServer> serve_metrics(const std::string& host, int port) try {
  return std::make_unique<PrometheusServer>(host, port);
} catch (const Error& error) {
  throw Error("-metrics_port: {}", error.what());
}

}  // namespace nmt
