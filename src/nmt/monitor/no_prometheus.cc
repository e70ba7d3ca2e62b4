#include "nmt/base/errors.h"
#include "nmt/monitor/metrics_server.h"

namespace nmt {

std::unique_ptr<MetricsServer> serve_metrics(const std::string& /*host*/, int /*port*/) {
  throw Error(
      "-metrics_port needs libmicrohttpd and prometheus-cpp, which this build lacks. Install them and build again");
}

}  // namespace nmt
