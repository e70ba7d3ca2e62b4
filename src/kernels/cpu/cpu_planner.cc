#include "kernels/cpu/cpu_backend.h"
#include "kernels/cpu/tiled_gemm.h"
#include "kernels/cpu/tiled_generator.h"

namespace nmt::kernels {
namespace cpu {
namespace {

// The real parts size their own scratch memory. They never touch it, so it costs only address space.
class CpuPlanner final : public Planner {
 public:
  explicit CpuPlanner(const CpuSettings& settings)
      : workers_(settings.threads, choose_tile_format(settings.precision, settings.gemm, settings.blas_library)),
        generator_(workers_, settings.exponentials_budget) {}

  [[nodiscard]] std::string description() const override { return std::string("CPU, ") + workers_.format.precision(); }
  [[nodiscard]] BackendTraits traits() const override { return workers_.traits(); }
  [[nodiscard]] Matrix shape(int rows, int cols) const override { return {nullptr, rows, cols, cols}; }
  [[nodiscard]] SequenceLayout lay_out(const std::vector<int>& lengths) const override {
    return SequenceLayout::packed(lengths);
  }
  void prepare_gemm(const Weight& weight, int rows, Purpose purpose) override { gemms_.prepare(weight, rows, purpose); }
  void prepare_generator(const Weight& weight, int rows, Purpose purpose) override {
    generator_.prepare(weight, rows, purpose);
  }
  [[nodiscard]] std::size_t logit_bytes() const override { return generator_.bytes(); }

 private:
  [[nodiscard]] std::size_t scratch_bytes() const override { return gemms_.bytes() + generator_.bytes(); }

  Workers workers_;
  TiledGemm gemms_{workers_};
  TiledGenerator generator_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Planner> make_cpu_planner(const CpuSettings& settings) {
  return std::make_unique<cpu::CpuPlanner>(settings);
}

}  // namespace nmt::kernels
