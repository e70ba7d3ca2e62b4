#include "nmt/device/device.h"

#include "kernels/cpu/cpu_backend.h"
#include "kernels/cuda/cuda_planner.h"
#include "kernels/gpu/loader.h"
#include "kernels/opencl/opencl_planner.h"
#include "kernels/reference/reference_backend.h"
#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"

namespace nmt {
namespace {

using kernels::Api;
using kernels::Precision;

// The host's own back ends need no module.
std::optional<Api> api_of(const DeviceOptions& options) {
  if (options.backend == BackendKind::opencl) return Api::opencl;
  return options.gpuid > 0 ? std::optional(Api::cuda) : std::nullopt;
}

kernels::ModuleSettings module_settings(const DeviceOptions& options) {
  return {.device = options.gpuid > 0 ? std::optional(options.gpuid - 1) : std::nullopt,
          .precision = options.precision,
          .cudnn = options.cudnn == Cudnn::rnn,
          .graphs = options.cuda_graphs};
}

ThreadCount thread_count(const DeviceOptions& options) {
  Machine machine = Machine::current();
  machine.sharing = options.sharing;
  return choose_thread_count(options.threads, machine);
}

kernels::CpuSettings cpu_settings(const DeviceOptions& options, int threads) {
  return {
      .threads = threads, .precision = options.precision, .gemm = options.gemm, .blas_library = options.blas_library};
}

void move_to_cpu(DeviceOptions& options) {
  options.backend = BackendKind::cpu;
  options.gpuid = 0;
  options.cudnn = Cudnn::none;
  if (options.precision == Precision::tf32) options.precision = Precision::fp32;
}

// Only opening a GPU tells its precision. An OpenCL device stays closed, since opening it compiles the kernels.
std::string describe_device(Api api, const kernels::ListedDevice& device, int index) try {
  if (api == Api::opencl) return device.name + ", fp32";
  return kernels::load_module(api).make_backend({.device = index})->description();
} catch (const std::runtime_error& error) {
  return fmt::format("({} is not usable: {})", device.name, error.what());
}

}  // namespace

bool may_default_to_int8(const DeviceOptions& options) {
  using enum kernels::GemmLibrary;
  return !api_of(options) && options.backend == BackendKind::cpu &&
         (options.gemm == automatic || options.gemm == builtin);
}

bool choose_training_precision(DeviceOptions& options, std::optional<int> units) {
  if (options.precision != Precision::automatic || api_of(options) || options.backend != BackendKind::cpu) return false;
  const kernels::CpuSettings settings = cpu_settings(options, 1);
  options.precision =
      units ? kernels::fastest_training_precision(settings, *units) : kernels::fastest_floating_precision(settings);
  return true;
}

void settle_fallback(DeviceOptions& options, OptionTable& table) try {
  if (const std::optional<Api> api = api_of(options); api && options.fallback_to_cpu)
    (void)kernels::load_module(*api).make_backend(module_settings(options));
} catch (const kernels::DeviceUnavailable& error) {
  table.warn(fmt::format("{}: {}. Using the CPU", options.flags(), error.what()));
  const std::string fallback = "-fallback_to_cpu, since the device cannot be used";
  if (options.backend == BackendKind::opencl) table.adapt("backend", {"cpu"}, fallback);
  table.adapt("gpuid", {"0"}, fallback);
  table.adapt("cudnn", {"none"}, fallback);
  if (options.precision == Precision::tf32) table.adapt("precision", {"fp32"}, fallback);
  move_to_cpu(options);
}

std::unique_ptr<kernels::Backend> open_backend(DeviceOptions& options, Log& log) {
  check_device(options);
  if (options.backend == BackendKind::reference)
    return std::make_unique<kernels::ReferenceBackend<float>>(options.precision);
  if (const std::optional<Api> api = api_of(options)) {
    try {
      const profiler::Stopwatch watch;
      auto backend = kernels::load_module(*api).make_backend(module_settings(options));
      log.info("Loading {} took {:.2f} s", api == Api::cuda ? "the GPU's libraries" : "the OpenCL kernels",
               watch.seconds());
      return backend;
    } catch (const kernels::DeviceUnavailable& error) {
      if (!options.fallback_to_cpu)
        throw Error("{}: {}. Add -fallback_to_cpu to go on without it", options.flags(), error.what());
      log.warning("{}: {}. Using the CPU", options.flags(), error.what());
      move_to_cpu(options);
    }
  }
  const ThreadCount count = thread_count(options);
  log.info("Threads: {}, from {}", count.threads, count.reason);
  return kernels::make_cpu_backend(cpu_settings(options, count.threads));
}

std::unique_ptr<kernels::Planner> open_planner(const DeviceOptions& options) {
  check_device(options);
  if (api_of(options) == Api::cuda) return kernels::make_cuda_planner(module_settings(options));
  if (api_of(options) == Api::opencl) return kernels::make_opencl_planner(module_settings(options));
  return kernels::make_cpu_planner(cpu_settings(options, thread_count(options).threads));
}

int thread_count_of(const DeviceOptions& options) { return thread_count(options).threads; }

std::vector<DeviceOptions> find_gpus() {
  std::vector<std::string> reasons;
  for (const Api api : {Api::cuda, Api::opencl}) {
    try {
      std::vector<DeviceOptions> gpus;
      int number = 0;
      for (const kernels::ListedDevice& device : kernels::load_module(api).list_devices()) {
        ++number;
        if (device.is_gpu)
          gpus.push_back({.backend = api == Api::cuda ? BackendKind::cpu : BackendKind::opencl, .gpuid = number});
      }
      if (!gpus.empty()) return gpus;
      reasons.emplace_back("no OpenCL device is a GPU");
    } catch (const kernels::DeviceUnavailable& error) {
      reasons.emplace_back(error.what());
    }
  }
  throw Error("{}. Also, {}", reasons.at(0), reasons.at(1));
}

std::string describe_backends() {
  const int threads = choose_thread_count(0, Machine::current()).threads;
  std::string usable = fmt::format("  {}\n  {}\n", kernels::make_cpu_backend({.threads = threads})->description(),
                                   kernels::ReferenceBackend<float>().description());
  std::string unusable;
  for (const Api api : {Api::cuda, Api::opencl}) {
    try {
      int index = 0;
      for (const kernels::ListedDevice& device : kernels::load_module(api).list_devices())
        usable += fmt::format("  {}\n", describe_device(api, device, index++));
    } catch (const kernels::DeviceUnavailable& error) {
      unusable += fmt::format("  {}: {}\n", api == Api::cuda ? "CUDA" : "OpenCL", error.what());
    }
  }
  return unusable.empty() ? usable : usable + "Not usable:\n" + unusable;
}

}  // namespace nmt
