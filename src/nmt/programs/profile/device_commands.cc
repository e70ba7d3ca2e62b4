#include "nmt/programs/profile/device_commands.h"

#include "nmt/analysis/roofline.h"
#include "nmt/analysis/run_view.h"
#include "nmt/base/json.h"
#include "nmt/io/output_stream.h"
#include "nmt/prediction/calibration.h"
#include "nmt/prediction/prediction.h"
#include "nmt/profile/profile_line.h"
#include "nmt/programs/program_log.h"

namespace nmt {

void run_calibrate(const std::vector<Record>& /*records*/, const ProfileToolOptions& options) {
  ProgramLog sink(stderr);
  Log log(sink);
  DeviceOptions chosen = options.device;
  const std::unique_ptr<kernels::Backend> backend = open_backend(chosen, log);
  log.info("Calibrating {} for about {} s", backend->description(), options.seconds);
  const DeviceDescription device = calibrate(*backend, options.seconds, log);
  write_file(options.output, dump_json(to_json(device), 1) + '\n');
  log.info("Measured: {}. Predictions should hold to within {:.0f}%", describe_limits(device.hardware),
           100 * device.error);
}

void run_predict(const std::vector<Record>& records, const ProfileToolOptions& options) {
  const bool as_json = options.format == ProfileFormat::json;
  if (!as_json && options.format != ProfileFormat::text) throw UsageError("predict takes -format text or json");
  std::optional<DeviceDescription> device;
  if (!options.device_file.empty()) device = read_device(options.device_file);
  const Record predicted = predict(records[0], options.epoch, device, options.device.threads);
  if (as_json || options.output != "-") write_file(options.output, dump_json(to_json(predicted), 1) + '\n');
  if (as_json) return;
  const EpochProfile& epoch = predicted.epochs.at(0);
  write_file("-", fmt::format("{}: {}\n{}", epoch.basis() == "predicted" ? "prediction" : "estimate",
                              profile_line(epoch.tree), run_text(predicted, epoch, options.depth)));
}

}  // namespace nmt
