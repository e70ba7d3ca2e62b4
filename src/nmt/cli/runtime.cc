#include "nmt/cli/runtime.h"

#include "kernels/cpu/cpu_backend.h"
#include "kernels/reference/reference_backend.h"
#include "nmt/cli/thread_count.h"
#include "nmt/errors.h"
#include "nmt/options/option_table.h"

namespace nmt {

void declare(OptionTable& table, RuntimeOptions& options) {
  table.section("Machine");
  table.add_choice("precision", options.precision, {"auto", "fp32", "bf16"},
                   "The type that matrix products read. All else is fp32. auto takes bf16 where the processor "
                   "multiplies it natively.");
  table.add("threads", options.threads, {0, kMaxThreads},
            "0 takes OMP_NUM_THREADS, or else the physical cores that affinity and the container's quota allow.");
  table.add_choice("backend", options.backend, {"cpu", "reference"},
                   "cpu is the tuned code. reference is the plain, slow definition that it is tested against.");
  table.add_choice("log_level", options.log_level, {"DEBUG", "INFO", "WARNING", "ERROR", "NONE"},
                   "The least important lines to log. An error that ends the program is always shown.");
  table.lack("gpuid fallback_to_cpu fp16 log_file disable_logs log_tag hook_file tok_* idx_files");
}

std::unique_ptr<kernels::Backend> open_backend(const RuntimeOptions& options, Log& log) {
  if (options.backend == BackendKind::reference) {
    if (options.precision == kernels::Precision::bf16) throw UsageError("-backend reference has no -precision bf16");
    if (options.threads > 1)
      throw UsageError("-backend reference runs on one thread, not -threads {}", options.threads);
    return std::make_unique<kernels::ReferenceBackend<float>>();
  }
  const ThreadCount count = choose_thread_count(options.threads, Machine::current());
  log.info("Threads: {}, from {}", count.threads, count.reason);
  return kernels::make_cpu_backend({.threads = count.threads, .precision = options.precision});
}

std::string describe_backends() {
  const int threads = choose_thread_count(0, Machine::current()).threads;
  return fmt::format("  {}\n  {}\n", kernels::make_cpu_backend({.threads = threads})->description(),
                     kernels::ReferenceBackend<float>().description());
}

}  // namespace nmt
