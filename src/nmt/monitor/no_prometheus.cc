#include "nmt/base/errors.h"
#include "nmt/monitor/metrics_server.h"

namespace nmt {

std::unique_ptr<MetricsServer> serve_metrics(const std::string& /*address*/) {
  throw Error("-metrics_port needs prometheus-cpp, which this build lacks. Install it and build again");
}

}  // namespace nmt
