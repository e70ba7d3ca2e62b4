#include <algorithm>
#include <limits>
#include <vector>

#include "kernels/cpu/cpu_backend.h"
#include "kernels/cpu/processor.h"
#include "kernels/cpu/simd/packing.h"
#include "kernels/cpu/tiled_gemm.h"
#include "profiler/clock.h"

namespace nmt::kernels {
namespace {

// Times one thread on a layer's three GEMMs in training, with all of their rounding and packing.
class LayerProbe {
 public:
  explicit LayerProbe(const CpuSettings& settings)
      : workers_(1, cpu::choose_tile_format(settings.precision, settings.gemm, settings.blas_library)) {
    gemms_.prepare(weight_, kTokens, Purpose::training);
  }

  void run() {
    const Matrix inputs = Matrix::over(inputs_.data(), kTokens, kUnits);
    const Matrix gates = Matrix::over(gates_.data(), kTokens, kGates);
    std::ranges::fill(inputs_, 1.0F);
    const profiler::Stopwatch watch;
    weight_.values_changed();
    workers_.gradient_key.reset();
    gemms_.gemm(inputs, weight_, Orientation::transposed, gates, Write::overwrite);
    workers_.gradient_key = 1;
    gemms_.weight_gradient(gates, inputs, Matrix::over(gradient_.data(), kGates, kUnits), Write::overwrite);
    gemms_.gemm(gates, weight_, Orientation::plain, inputs, Write::overwrite);
    best_seconds_ = std::min(best_seconds_, watch.seconds());
  }

  [[nodiscard]] double best_seconds() const { return best_seconds_; }

 private:
  static constexpr int kTokens = 384;
  static constexpr int kUnits = 256;
  static constexpr int kGates = 4 * kUnits;

  static std::vector<float> ones(int count) { return std::vector(count, 1.0F); }  // NOLINT(*-braced-init-list)

  cpu::Workers workers_;
  cpu::TiledGemm gemms_{workers_};
  std::vector<float> inputs_ = ones(kTokens * kUnits);
  std::vector<float> gates_ = ones(kTokens * kGates);
  std::vector<float> values_ = ones(kGates * kUnits);
  std::vector<float> gradient_ = ones(kGates * kUnits);
  Weight weight_{Matrix::over(values_.data(), kGates, kUnits)};
  double best_seconds_ = std::numeric_limits<double>::infinity();
};

// The best of several turns is not moved by other load. int8 must win clearly, since it is the coarser precision.
bool int8_wins_probe(CpuSettings settings) {
  constexpr int kTurns = 6;
  constexpr double kLeastGain = 1.2;
  LayerProbe floating(settings);
  settings.precision = Precision::int8;
  LayerProbe int8(settings);
  for (int turn = 0; turn < kTurns; ++turn) {
    floating.run();
    int8.run();
  }
  return floating.best_seconds() > kLeastGain * int8.best_seconds();
}

}  // namespace

Precision fastest_floating_precision(const CpuSettings& settings) {
  const cpu::TileFormat format = cpu::choose_tile_format(Precision::automatic, settings.gemm, settings.blas_library);
  return format.type == cpu::TileFormat::Type::bf16 ? Precision::bf16 : Precision::fp32;
}

Precision fastest_training_precision(CpuSettings settings, int units) {
  constexpr int kFewestInt8Units = 128;  // In narrower layers, rounding the operands costs what the GEMMs save.
  settings.precision = Precision::automatic;
  const bool has_int8 = settings.gemm == GemmLibrary::onednn ? cpu::has_onednn_int8() : !lacks_int8(settings.gemm);
  if (!has_int8 || units < kFewestInt8Units) return fastest_floating_precision(settings);
  // AVX-512 VNNI has won on every processor without AMX. Elsewhere the gain differs between processors of one kind.
  const bool is_known = cpu::instruction_set() == "AVX-512" && cpu::has_int8_dot() && !cpu::has_amx() &&
                        settings.gemm != GemmLibrary::onednn;
  return is_known || int8_wins_probe(settings) ? Precision::int8 : fastest_floating_precision(settings);
}

}  // namespace nmt::kernels
