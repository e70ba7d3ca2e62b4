#include "nmt/serve/server_metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "nmt/base/system.h"

namespace nmt {

struct ServerMetrics::Families {
  prometheus::Family<prometheus::Counter>& counters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }
  prometheus::Gauge& gauge(const char* name, const char* help) {
    return prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add({});
  }

  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& requests =
      counters("nmt_serve_requests_total", "Requests that have been answered.");
  prometheus::Family<prometheus::Histogram>& seconds = prometheus::BuildHistogram()
                                                           .Name("nmt_serve_request_seconds")
                                                           .Help("Time from the end of a request to its answer.")
                                                           .Register(registry);
  prometheus::Counter& batches =
      counters("nmt_serve_batches_total", "Batches of requests that were translated.").Add({});
  prometheus::Counter& batched = counters("nmt_serve_batched_requests_total", "Requests in those batches.").Add({});
  prometheus::Counter& tokens = counters("nmt_serve_source_tokens_total", "Source tokens in those batches.").Add({});
  prometheus::Gauge& queued = gauge("nmt_serve_queued_requests", "Requests that wait for a batch.");
  prometheus::Counter& cpu = counters("process_cpu_seconds_total", "CPU time of all threads.").Add({});
  prometheus::Gauge& memory = gauge("process_resident_memory_bytes", "Memory in use.");
};

ServerMetrics::ServerMetrics() : families_(std::make_unique<Families>()) {}
ServerMetrics::~ServerMetrics() = default;

void ServerMetrics::add_request(const std::string& route, int status, double seconds) {
  static const prometheus::Histogram::BucketBoundaries bounds{0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                                              0.5,   1,    2.5,   5,    10,  30};
  families_->requests.Add({{"route", route}, {"status", std::to_string(status)}}).Increment();
  families_->seconds.Add({{"route", route}}, bounds).Observe(seconds);
}

void ServerMetrics::add_batch(std::size_t requests, std::size_t source_tokens) {
  families_->batches.Increment();
  families_->batched.Increment(static_cast<double>(requests));
  families_->tokens.Increment(static_cast<double>(source_tokens));
}

std::string ServerMetrics::text(std::size_t queued_requests) {
  families_->queued.Set(static_cast<double>(queued_requests));
  families_->cpu.Increment(cpu_seconds() - families_->cpu.Value());
  families_->memory.Set(static_cast<double>(resident_bytes()));
  return prometheus::TextSerializer().Serialize(families_->registry.Collect());
}

}  // namespace nmt
