#include "nmt/prediction/prediction.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "nmt/analysis/roofline.h"
#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/base/system.h"
#include "profiler/line_format.h"

namespace nmt {
namespace {

using profiler::Node;

// No hardware has confirmed any of these assumptions. docs/guides/hardware.md states them.
constexpr double kSheetShareOfPeak = 0.5;  // This also pays for a GPU's padding.
constexpr double kSheetShareOfBandwidth = 0.7;
constexpr double kEstimateFactor = 2;
constexpr double kSocketBytesPerSecond = 150e9;
constexpr double kBarrierSecondsPerDoubling = 1e-6;

// Gives the seconds of a node that has no working children, or of one whose working children take `inside`.
using Pricing = std::function<double(const Node& node, const std::string& path, std::optional<double> inside)>;

// The waits of the old device are dropped, since the new times include those of the new one.
Node reprice(const Node& node, const std::string& path, const Pricing& pricing) {
  Node priced{.name = node.name, .seconds = node.seconds, .work = node.work};
  if (!runs_on_device(node)) return priced;
  std::optional<double> inside;
  double on_host = 0;
  for (const Node& child : node.children) {
    if (!runs_on_device(child) && !runs_on_host(child)) continue;
    const double seconds = priced.children.emplace_back(reprice(child, path + '.' + child.name, pricing)).seconds;
    if (runs_on_device(child)) {
      inside = inside.value_or(0) + seconds;
    } else {
      on_host += seconds;
    }
  }
  priced.seconds = pricing(node, path, inside) + on_host;
  return priced;
}

// Validation runs the forward passes of training.
std::string calibrated_path(const std::string& path) {
  if (!path.starts_with("valid.")) return path;
  const std::string below = path.substr(path.find('.') + 1);
  const bool in_output_layer = below.starts_with("generator") || below.starts_with("criterion");
  return (in_output_layer ? "train.decoder.bwd." : "train.") + below;
}

NodeCost data_sheet_cost(const Hardware& hardware) {
  const double per_byte = 1 / (kSheetShareOfBandwidth * hardware.bytes_per_second);
  return {1 / (kSheetShareOfPeak * hardware.peak_flops), per_byte, per_byte, hardware.step_seconds};
}

// A node that the calibration lacks goes at the rates of the nearest one above it, but no faster than the roofline.
double calibrated_seconds(const Node& node, std::string path, const DeviceDescription& device) {
  if (device.costs.contains(path)) return device.costs.at(path).seconds(node.work);
  while (!device.costs.contains(path))
    path = path.find('.') == std::string::npos ? "train" : path.substr(0, path.rfind('.'));
  return std::max(device.costs.at(path).seconds(node.work), roof_of(node.work, device.hardware).seconds);
}

double weight_bytes_in(const std::string& precision) { return precision == "int8" ? 1 : precision == "bf16" ? 2 : 4; }

void resize_weights(Node& node, double factor) {
  node.work.bytes += (factor - 1) * node.work.weight_bytes;
  node.work.weight_bytes *= factor;
  for (Node& child : node.children) resize_weights(child, factor);
}

Hardware with_threads(Hardware hardware, int threads) {
  const double factor = static_cast<double>(threads) / hardware.threads;
  const double per_doubling = hardware.threads > 1 ? hardware.step_seconds / std::log2(hardware.threads) : 0;
  hardware.step_seconds = std::max(per_doubling, kBarrierSecondsPerDoubling) * std::log2(threads);
  hardware.peak_flops *= factor;
  hardware.bytes_per_second =
      std::min(hardware.bytes_per_second * factor, std::max(hardware.bytes_per_second, kSocketBytesPerSecond));
  hardware.threads = threads;
  return hardware;
}

// A node's work divides among the cores until it meets the bandwidth, and each of its steps pays for a wider barrier.
Node spread_over_cores(const Node& top, const Hardware& from, const Hardware& to) {
  return reprice(top, top.name, [&](const Node& node, const std::string& /*path*/, std::optional<double> inside) {
    double own = node.seconds;
    double working = 0;
    for (const Node& child : node.children) {
      if (runs_on_device(child)) working += child.seconds;
      if (runs_on_host(child)) own -= child.seconds;
    }
    if (inside) return working > 0 ? *inside * std::max(own / working, 1.0) : *inside;
    const double divisible = std::max(own - node.work.steps * from.step_seconds, 0.0);
    const double streaming = std::min(divisible, node.work.bytes / to.bytes_per_second);
    return std::max(divisible * from.threads / to.threads, streaming) + node.work.steps * to.step_seconds;
  });
}

void check_source(const Record& record, const EpochProfile& epoch, const std::optional<DeviceDescription>& device,
                  int threads) {
  if (!device && threads == 0) throw UsageError("predict needs -device, -threads or -hosts");
  if (epoch.main().name != "train")
    throw Error("{} profiles {}, but only training can be predicted", record.name, epoch.main().name);
  if (epoch.prediction) throw Error("{} was not measured. Predict from the record that it came from", record.name);
  const Hardware& hardware = device ? device->hardware : record.hardware;
  if (epoch.main().work.steps == 0 || hardware.bytes_per_second == 0) {
    throw Error(
        "{} lacks the counts of bytes and steps. Make a record with nmt-train -profiler_steps 20 -profiler_output FILE",
        record.name);
  }
  if (record.sparse_gradient() && !hardware.gpu.empty())
    throw Error("{} has the sparse gradient, but the {} computes the dense one. Make a record without -sparse_gradient",
                record.name, kind_of_device(hardware.gpu));
  if (record.sparse_gradient() && device && device->calibrated() &&
      !device->costs.contains("train.decoder.bwd.generator.bwd.sparse"))
    throw Error("{} has the sparse gradient, which this calibration did not time. Calibrate again, with more -seconds",
                record.name);
  if (threads > 0 && (!hardware.gpu.empty() || hardware.threads == 0))
    throw UsageError("-threads stands for the cores of a CPU, not of {}", hardware.setting());
  if (!device && starvation(record, epoch))
    throw Error("{} was starved of CPU, so its times cannot be scaled. Give a -device from calibrate", record.name);
}

// A calibration's own error says nothing of models far past its largest.
bool is_beyond(const Record& record, const DeviceDescription& device) {
  constexpr double kFurthestFactor = 8;
  const auto parameters = record.model.find("parameters");
  return device.largest_model > 0 && parameters != record.model.end() &&
         static_cast<double>(parameters->second) > kFurthestFactor * device.largest_model;
}

std::vector<std::string> device_warnings(const Record& record, const DeviceDescription& device) {
  constexpr double kRoomForPadding = 2;  // A GPU's padding takes more memory than a CPU's record shows.
  std::vector<std::string> warnings;
  if (device.starved > 0) {
    warnings.push_back(
        fmt::format("The calibration was starved of CPU for {:.0f}% of its time, so this describes a busy machine.",
                    100 * device.starved));
  }
  if (is_beyond(record, device))
    warnings.emplace_back(
        "The model is far larger than any that was calibrated, so the range is widened by assumption. Calibrate with "
        "more -seconds.");
  if (const double bytes = total_bytes(record.memory);
      device.gpu_memory_bytes > 0 && kRoomForPadding * bytes > device.gpu_memory_bytes) {
    warnings.push_back(fmt::format(
        "The run took {}, and may not fit this GPU's {}. nmt-train -dry_run -gpuid 1 plans its memory there.",
        with_prefix(bytes, "B"), with_prefix(device.gpu_memory_bytes, "B")));
  }
  return warnings;
}

Prediction describe_prediction(const Record& record, const EpochProfile& source,
                               const std::optional<DeviceDescription>& device, bool other_cores,
                               const Node& predicted) {
  const bool calibrated = device && device->calibrated() && !other_cores;
  double factor = device ? 1 + device->error : 1;
  if (!calibrated || is_beyond(record, *device)) factor = std::max(factor, kEstimateFactor);
  Prediction prediction{record.setting(), calibrated, predicted.seconds / factor, predicted.seconds * factor};
  if (device) prediction.warnings = device_warnings(record, *device);

  constexpr double kHostShareWorthTelling = 0.03;
  double on_host = 0;
  for (const Node& child : predicted.children) on_host += runs_on_host(child) ? child.seconds : 0;
  if (starvation(record, source) && on_host > kHostShareWorthTelling * predicted.seconds) {
    prediction.warnings.push_back(fmt::format(
        "Its record was starved of CPU, which inflates the {:.0f}% of the time that is carried over for the host.",
        100 * on_host / predicted.seconds));
  }
  return prediction;
}

}  // namespace

Node price_tree(const Node& top, const DeviceDescription& device) {
  return reprice(top, top.name, [&](const Node& node, const std::string& path, std::optional<double> inside) {
    const std::string key = calibrated_path(path);
    if (inside) return *inside * (1 + (device.costs.contains(key) ? device.costs.at(key).overhead : 0));
    return device.calibrated() ? calibrated_seconds(node, key, device)
                               : data_sheet_cost(device.hardware).seconds(node.work);
  });
}

Record predict(const Record& record, int epoch, const std::optional<DeviceDescription>& device, int threads) {
  const EpochProfile& source = record.epoch(epoch);
  check_source(record, source, device, threads);
  const Hardware& base = device ? device->hardware : record.hardware;
  const bool other_cores = threads > 0 && threads != base.threads;
  Record result{.name = record.name,
                .program = record.program,
                .version = version(),
                .hardware = other_cores ? with_threads(base, threads) : base,
                .options = record.options,
                .model = record.model};
  result.hardware.processes = record.hardware.processes;
  result.hardware.link = record.hardware.link;
  result.hosts = record.hosts;
  result.exchange = record.exchange;
  for (const char* name : {"gpuid", "threads", "precision", "gemm", "blas_library", "backend", "cudnn", "cuda_graphs"})
    result.options.erase(name);

  EpochProfile predicted{.epoch = source.epoch,
                         .batches = source.batches,
                         .sentences = source.sentences,
                         .tokens = source.tokens,
                         .share = source.share};
  for (Node top : source.tree.children) {
    resize_weights(top, weight_bytes_in(base.precision) / weight_bytes_in(record.hardware.precision));
    if (device) top = price_tree(top, *device);
    if (other_cores || !device) top = spread_over_cores(top, base, result.hardware);
    predicted.tree.seconds += predicted.tree.children.emplace_back(std::move(top)).seconds;
  }
  if (!(predicted.tree.seconds <= profiler::kMaxReadSeconds))
    throw Error("{} would take over 1e12 seconds on that device. Check the device's figures", record.name);
  const double seconds = predicted.main().seconds;
  predicted.prediction = describe_prediction(record, source, device, other_cores, predicted.main());
  result.epochs.push_back(std::move(predicted));
  if (source.main().seconds > 0) result.validations = record.validations;
  for (QualityPoint& point : result.validations) point.train_seconds *= seconds / source.main().seconds;
  return result;
}

}  // namespace nmt
