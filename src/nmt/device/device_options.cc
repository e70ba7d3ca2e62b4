#include "nmt/device/device_options.h"

#include <algorithm>
#include <array>

#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"

namespace nmt {
namespace {

constexpr std::array kPrecisionNames{"auto", "fp32", "bf16", "tf32", "int8"};

}  // namespace

bool DeviceTraits::has(kernels::Precision precision) const {
  return precision == kernels::Precision::automatic || std::ranges::count(precisions, precision) > 0;
}

const DeviceTraits& DeviceOptions::traits() const {
  using enum kernels::Precision;
  static const DeviceTraits cpu{
      .name = "the CPU", .uses_threads = true, .sparse_gradient = true, .precisions = {fp32, bf16, int8}};
  static const DeviceTraits reference{
      .name = "the CPU", .uses_threads = true, .sparse_gradient = true, .precisions = {fp32, int8}};
  static const DeviceTraits cuda{.name = "a GPU",
                                 .has_own_memory = true,
                                 .launches_kernels = true,
                                 .has_cuda_options = true,
                                 .precisions = {fp32, bf16, tf32}};
  static const DeviceTraits opencl{
      .name = "an OpenCL device", .has_own_memory = true, .launches_kernels = true, .precisions = {fp32}};
  if (backend == BackendKind::opencl) return opencl;
  return gpuid > 0 ? cuda : backend == BackendKind::reference ? reference : cpu;
}

std::string DeviceOptions::flags() const {
  if (backend == BackendKind::reference) return "-backend reference";
  if (backend == BackendKind::cpu) return fmt::format("-gpuid {}", gpuid);
  return gpuid > 0 ? fmt::format("-backend opencl -gpuid {}", gpuid) : "-backend opencl";
}

void declare(OptionTable& table, DeviceOptions& options, std::vector<int>* gpuids) {
  using enum Restart;
  table.section("Machine", never).per_process();
  table
      .add_choice("precision", options.precision, {kPrecisionNames.begin(), kPrecisionNames.end()},
                  "The type of the GEMMs' operands. All else is fp32. auto takes the fastest for the device, and int8 "
                  "only for training. tf32 needs CUDA, int8 needs the CPU, and OpenCL has only fp32.")
      .inherit(on_continue);
  table.add("threads", options.threads, {0, kMaxThreads},
            "0 takes OMP_NUM_THREADS, or else the physical cores that affinity and the container's quota allow.");
  table.add_choice("gemm", options.gemm, {kernels::kGemmLibraryNames.begin(), kernels::kGemmLibraryNames.end()},
                   "The GEMM library on the CPU. auto takes oneDNN for bf16 and int8 on AMX, and builtin elsewhere.");
  table.add_path("blas_library", options.blas_library,
                 "For -gemm blas: the shared library. By default it is OpenBLAS, or else MKL or BLIS.");
  table.add_choice(
      "backend", options.backend, {"cpu", "reference", "opencl"},
      "cpu is the tuned code, or with -gpuid CUDA. opencl is for the GPUs of AMD, Intel and ARM. reference is "
      "the plain, slow definition that the others are tested against.");

  table.section("GPU", never).per_process();
  const std::string help =
      "The NVIDIA GPU to use, counted from 1. 0 is the CPU. With -backend opencl it is a device that -version lists, "
      "and 0 is the first GPU, or else the first device.";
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
  using kernels::Precision;
  const bool is_opencl = options.backend == BackendKind::opencl;
  if (is_opencl && !options.traits().has(options.precision))
    throw UsageError("-backend opencl computes in fp32, and has no -precision {}", name_of(options.precision));
  if (is_opencl && options.cudnn != Cudnn::none) throw UsageError("-backend opencl has no -cudnn RNN");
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

void warn_of_idle_options(const DeviceOptions& options, OptionTable& table) {
  const DeviceTraits& device = options.traits();
  table.warn_unless({"cuda_graphs"}, device.has_cuda_options,
                    options.backend == BackendKind::opencl ? "CUDA" : "-gpuid");
  table.warn_unless({"fallback_to_cpu"}, !device.uses_threads, "-gpuid or -backend opencl");
  table.warn_unless({"gemm", "threads"}, device.uses_threads || options.fallback_to_cpu, "the CPU as the device");
}

const char* name_of(kernels::Precision precision) { return kPrecisionNames.at(static_cast<std::size_t>(precision)); }

}  // namespace nmt
