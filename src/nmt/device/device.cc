#include "nmt/device/device.h"

#include <array>
#include <utility>

#include "kernels/cpu/cpu_backend.h"
#include "kernels/cuda/cuda_planner.h"
#include "kernels/cuda/loader.h"
#include "kernels/reference/reference_backend.h"
#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"

namespace nmt {
namespace {

using kernels::Precision;

constexpr std::array kPrecisionNames{"auto", "fp32", "bf16", "tf32", "int8"};

kernels::CudaSettings cuda_settings(const DeviceOptions& options) {
  return {.device = options.gpuid - 1,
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

std::unique_ptr<kernels::Backend> open_gpu(const DeviceOptions& options, Log& log) {
  const profiler::Stopwatch watch;
  auto backend = kernels::make_cuda_backend(cuda_settings(options));
  log.info("Loading the GPU's libraries took {:.2f} s", watch.seconds());
  return backend;
}

std::string describe_gpus() {
  std::string lines;
  int devices = 0;
  try {
    devices = kernels::count_cuda_devices();
  } catch (const kernels::GpuUnavailable& error) {
    return fmt::format("Not usable:\n  CUDA: {}\n", error.what());
  }
  for (int device = 0; device < devices; ++device) {
    try {
      lines += fmt::format("  {}\n", kernels::make_cuda_backend({.device = device})->description());
    } catch (const std::runtime_error& error) {
      lines += fmt::format("  (GPU {} is not usable: {})\n", device + 1, error.what());
    }
  }
  return lines;
}

}  // namespace

void declare(OptionTable& table, DeviceOptions& options, std::vector<int>* gpuids) {
  using enum Restart;
  table.section("Machine", never).per_process();
  table
      .add_choice("precision", options.precision, {kPrecisionNames.begin(), kPrecisionNames.end()},
                  "The type of the GEMMs' operands. All else is fp32. auto takes the fastest for the device, and int8 "
                  "only for training. tf32 needs a GPU, and int8 the CPU.")
      .inherit(on_continue);
  table.add("threads", options.threads, {0, kMaxThreads},
            "0 takes OMP_NUM_THREADS, or else the physical cores that affinity and the container's quota allow.");
  table.add_choice("gemm", options.gemm, {kernels::kGemmLibraryNames.begin(), kernels::kGemmLibraryNames.end()},
                   "The GEMM library on the CPU. auto takes oneDNN for bf16 and int8 on AMX, and builtin elsewhere.");
  table.add_path("blas_library", options.blas_library,
                 "For -gemm blas: the shared library. By default it is OpenBLAS, or else MKL or BLIS.");
  table.add_choice("backend", options.backend, {"cpu", "reference"},
                   "cpu is the tuned code. reference is the plain, slow definition that it is tested against.");

  table.section("GPU", never).per_process();
  const std::string help = "The NVIDIA GPU to use, counted from 1. 0 is the CPU.";
  if (gpuids == nullptr) {
    table.add("gpuid", options.gpuid, {0}, help);
  } else {
    table.add("gpuid", *gpuids, {0}, help + " Under mpirun, one for each process of a host.");
  }
  table.add("fallback_to_cpu", options.fallback_to_cpu, "If that GPU cannot be used, warn and use the CPU.");
  table.add_choice("cudnn", options.cudnn, {"none", "RNN"}, "RNN runs the encoder's layers through cuDNN.");
  table.add("cuda_graphs", options.cuda_graphs, "Replay the time loops from CUDA graphs.");
  table.unsupported("fp16 no_nccl");
}

void check_device(const DeviceOptions& options) {
  if (options.gpuid == 0 && options.precision == Precision::tf32) throw UsageError("-precision tf32 needs -gpuid");
  if (options.gpuid > 0 && options.precision == Precision::int8)
    throw UsageError("-precision int8 runs on the CPU, not on -gpuid {}", options.gpuid);
  if (options.gpuid == 0 && options.cudnn != Cudnn::none) throw UsageError("-cudnn RNN needs -gpuid");
  if (!options.blas_library.empty() && options.gemm != kernels::GemmLibrary::blas)
    throw UsageError("-blas_library needs -gemm blas");
  if (options.precision == Precision::int8 && lacks_int8(options.gemm))
    throw UsageError("-precision int8 needs -gemm auto, builtin or onednn");
  if (options.backend != BackendKind::reference) return;
  if (options.gpuid > 0) throw UsageError("-backend reference runs on the CPU, not on -gpuid {}", options.gpuid);
  if (options.precision == Precision::bf16) throw UsageError("-backend reference has no -precision bf16");
  if (options.gemm != kernels::GemmLibrary::automatic) throw UsageError("-backend reference has no choice of -gemm");
  if (options.threads > 1) throw UsageError("-backend reference runs on one thread, not -threads {}", options.threads);
}

void warn_of_idle_options(const DeviceOptions& options, bool on_gpu, OptionTable& table) {
  table.warn_unless({"cuda_graphs", "fallback_to_cpu"}, on_gpu, "-gpuid");
  table.warn_unless({"gemm", "threads"}, !on_gpu || options.fallback_to_cpu, "the CPU as the device");
}

bool may_default_to_int8(const DeviceOptions& options) {
  using enum kernels::GemmLibrary;
  return options.gpuid == 0 && options.backend == BackendKind::cpu &&
         (options.gemm == automatic || options.gemm == builtin);
}

bool choose_training_precision(DeviceOptions& options, std::optional<int> units) {
  if (options.precision != Precision::automatic || options.gpuid > 0 || options.backend != BackendKind::cpu)
    return false;
  const kernels::CpuSettings settings = cpu_settings(options, 1);
  options.precision =
      units ? kernels::fastest_training_precision(settings, *units) : kernels::fastest_floating_precision(settings);
  return true;
}

const char* name_of(Precision precision) { return kPrecisionNames.at(static_cast<std::size_t>(precision)); }

void settle_fallback(DeviceOptions& options, OptionTable& table) try {
  if (options.gpuid > 0 && options.fallback_to_cpu) (void)kernels::make_cuda_backend(cuda_settings(options));
} catch (const kernels::GpuUnavailable& error) {
  table.warn(fmt::format("-gpuid {}: {}. Using the CPU", options.gpuid, error.what()));
  const std::string fallback = "-fallback_to_cpu, since the GPU cannot be used";
  table.adapt("gpuid", {"0"}, fallback);
  options.gpuid = 0;
  table.adapt("cudnn", {"none"}, fallback);
  if (options.precision == Precision::tf32) table.adapt("precision", {"fp32"}, fallback);
}

std::unique_ptr<kernels::Backend> open_backend(DeviceOptions& options, Log& log) {
  check_device(options);
  if (options.backend == BackendKind::reference)
    return std::make_unique<kernels::ReferenceBackend<float>>(options.precision);
  if (options.gpuid > 0) {
    try {
      return open_gpu(options, log);
    } catch (const kernels::GpuUnavailable& error) {
      if (!options.fallback_to_cpu)
        throw Error("-gpuid {}: {}. Add -fallback_to_cpu to go on without it", options.gpuid, error.what());
      log.warning("-gpuid {}: {}. Using the CPU", options.gpuid, error.what());
      options.gpuid = 0;
      options.cudnn = Cudnn::none;
      if (options.precision == Precision::tf32) options.precision = Precision::fp32;
    }
  }
  const ThreadCount count = thread_count(options);
  log.info("Threads: {}, from {}", count.threads, count.reason);
  return kernels::make_cpu_backend(cpu_settings(options, count.threads));
}

std::unique_ptr<kernels::Planner> open_planner(const DeviceOptions& options) {
  check_device(options);
  if (options.gpuid > 0) return kernels::make_cuda_planner(cuda_settings(options));
  return kernels::make_cpu_planner(cpu_settings(options, thread_count(options).threads));
}

int thread_count_of(const DeviceOptions& options) { return thread_count(options).threads; }

int count_gpus() try { return kernels::count_cuda_devices(); } catch (const kernels::GpuUnavailable& error) {
  throw Error("{}", error.what());
}

std::string describe_backends() {
  const int threads = choose_thread_count(0, Machine::current()).threads;
  return fmt::format("  {}\n  {}\n{}", kernels::make_cpu_backend({.threads = threads})->description(),
                     kernels::ReferenceBackend<float>().description(), describe_gpus());
}

}  // namespace nmt
