#include "nmt/programs/bench/bench_grid.h"

#include <algorithm>
#include <array>
#include <utility>

#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/base/strings.h"

namespace nmt {
namespace {

// The axes run from the slowest to vary to the fastest.
constexpr std::array kAxes{"network",   "vocab_size", "sampled_softmax", "gpuid",   "cudnn",
                           "precision", "gemm",       "blas_library",    "threads", "batch_size"};

bool applies(const std::string& axis, const BenchPoint& point) {
  if (axis == "cudnn") return point.device().traits().has_cuda_options;
  if (axis == "gemm" || axis == "threads") return point.device().traits().uses_threads;
  return axis != "blas_library" || point.value("gemm") == "blas";
}

bool has_precision(const BenchPoint& point) {
  const std::string precision = point.value("precision");
  if (precision == "int8" && (point.value("gemm") == "blas" || point.value("gemm") == "eigen")) return false;
  return precision.empty() || precision == "auto" ||
         std::ranges::any_of(point.device().traits().precisions,
                             [&](kernels::Precision offered) { return precision == name_of(offered); });
}

std::map<std::string, Texts> swept_values(const Texts& items) {
  std::map<std::string, Texts> by_flag;
  for (const std::string& item : items) {
    const std::size_t equals = item.find('=');
    for (const std::string_view value : split_at(std::string_view(item).substr(equals + 1), ','))
      by_flag[item.substr(0, equals)].emplace_back(value);
  }
  return by_flag;
}

// Adds the point without the axes that do not apply to it, unless it cannot run or is there already.
void add_point(BenchPoint point, std::vector<BenchPoint>& points) {
  constexpr std::size_t kMaxPoints = 10'000;
  for (const char* axis : kAxes) {
    if (!applies(axis, point)) point.values.erase(axis);
  }
  if (has_precision(point) && std::ranges::count(points, point) == 0) points.push_back(point);
  if (points.size() > kMaxPoints) throw UsageError("the grid is past the limit of {} points", kMaxPoints);
}

}  // namespace

DeviceOptions BenchPoint::device() const {
  const std::string backend = swept.contains("backend") ? swept.at("backend") : "";
  return {.backend = backend == "opencl"      ? BackendKind::opencl
                     : backend == "reference" ? BackendKind::reference
                                              : BackendKind::cpu,
          .gpuid = number_in<int>(value("gpuid")).value_or(0)};
}

std::string BenchPoint::name() const {
  static const std::map<std::string, std::string> prefixes{{"vocab_size", "v"}, {"sampled_softmax", "sampled"},
                                                           {"cudnn", "cudnn"},  {"threads", "t"},
                                                           {"batch_size", "b"}, {"gpuid", "gpu"}};
  std::string name;
  for (const char* axis : kAxes) {
    if (!values.contains(axis)) continue;
    std::string part = (prefixes.contains(axis) ? prefixes.at(axis) : "") + values.at(axis);
    // An OpenCL device's number does not tell whether it is a GPU.
    if (part.starts_with("gpu") && device().backend == BackendKind::opencl) part = "device" + values.at(axis);
    name += (name.empty() ? "" : "_") + (part == "gpu0" ? "cpu" : part);
  }
  for (const auto& [flag, text] : swept) name += fmt::format("{}{}={}", name.empty() ? "" : "_", flag, text);
  std::ranges::replace(name, '/', '-');
  return name.empty() ? "default" : name;
}

Texts BenchPoint::model_flags() const {
  Texts flags;
  if (const std::string size = value("network"); !size.empty()) {
    flags = {"-layers=" + size.substr(0, size.find('x')), "-rnn_size=" + size.substr(size.find('x') + 1)};
  }
  if (const std::string words = value("vocab_size"); !words.empty()) {
    flags.insert(flags.end(), {"-src_vocab_size=" + words, "-tgt_vocab_size=" + words});
  }
  return flags;
}

Texts BenchPoint::run_flags(BenchTask task) const {
  Texts flags;
  for (const auto& [axis, text] : values) {
    if (axis == "network" || axis == "vocab_size") continue;
    flags.push_back(
        fmt::format("-{}{}={}", axis == "batch_size" && task == BenchTask::train ? "max_" : "", axis, text));
  }
  for (const auto& [flag, text] : swept) flags.push_back(fmt::format("-{}={}", flag, text));
  return flags;
}

std::vector<BenchPoint> grid_points(const OptionTable& table) {
  std::vector<BenchPoint> points(1);
  for (const char* axis : kAxes) {
    const Texts values = table.find(axis).texts();
    std::vector<BenchPoint> longer;
    for (BenchPoint point : points) {
      if (values.empty() || !applies(axis, point)) {
        longer.push_back(point);
        continue;
      }
      for (const std::string& value : values) {
        point.values[axis] = value;
        add_point(point, longer);
      }
    }
    points = std::move(longer);
  }
  for (const auto& [flag, values] : swept_values(table.find("sweep").texts())) {
    for (BenchPoint point : std::exchange(points, {})) {
      for (const std::string& value : values) {
        point.swept[flag] = value;
        add_point(point, points);
      }
    }
  }
  if (points.empty())
    throw UsageError(
        "-precision tf32 needs a -gpuid above 0, int8 needs -gpuid 0 without -gemm blas or eigen, and OpenCL has only "
        "fp32");
  return points;
}

}  // namespace nmt
