#include "nmt/programs/profile/device_commands.h"

#include "nmt/analysis/roofline.h"
#include "nmt/analysis/run_view.h"
#include "nmt/base/json.h"
#include "nmt/base/numbers.h"
#include "nmt/base/output_stream.h"
#include "nmt/prediction/calibration.h"
#include "nmt/prediction/prediction.h"
#include "nmt/profile/profile_line.h"
#include "nmt/programs/program_log.h"

namespace nmt {
namespace {

std::string prediction_text(const Record& source, const Record& predicted, double gpu_memory_bytes, int depth) {
  const EpochProfile& epoch = predicted.epochs.at(0);
  std::string text =
      fmt::format("{}: {}\n", epoch.basis() == "predicted" ? "prediction" : "estimate", profile_line(epoch.tree));
  text += run_text(predicted, epoch, depth);
  // A GPU's padding takes more memory than a CPU's record shows.
  constexpr double kRoomForPadding = 2;
  if (const double bytes = total_bytes(source.memory);
      gpu_memory_bytes > 0 && kRoomForPadding * bytes > gpu_memory_bytes) {
    text += fmt::format(
        "- The run took {}, and may not fit this GPU's {}. nmt-train -dry_run -gpuid 1 plans its memory there.\n",
        with_prefix(bytes, "B"), with_prefix(gpu_memory_bytes, "B"));
  }
  return text;
}

}  // namespace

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
  if (!as_json)
    write_file("-", prediction_text(records[0], predicted, device ? device->gpu_memory_bytes : 0, options.depth));
}

}  // namespace nmt
