#include "kernels/cuda/cuda_planner.h"

#include "kernels/cuda/shapes.h"

namespace nmt::kernels {
namespace cuda {
namespace {

// Follows PaddedGemm::prepare and CudaBackend::prepare_generator. A test holds it to what the emulated GPU gives out.
class CudaPlanner final : public Planner {
 public:
  explicit CudaPlanner(const ModuleSettings& settings)
      : settings_(settings),
        bf16_(settings.precision == Precision::bf16 || settings.precision == Precision::automatic) {}

  [[nodiscard]] std::string description() const override { return bf16_ ? "GPU, bf16" : "GPU, fp32"; }
  [[nodiscard]] BackendTraits traits() const override { return cuda_traits(bf16_); }
  [[nodiscard]] Matrix shape(int rows, int cols) const override { return aligned_shape(rows, cols, bf16_); }
  [[nodiscard]] SequenceLayout lay_out(const std::vector<int>& lengths) const override {
    return padded_layout(lengths, settings_.graphs);
  }

  void prepare_gemm(const Weight& weight, int /*rows*/, Purpose /*purpose*/) override {
    if (!bf16_) return;
    const Matrix values = weight.values();
    const std::size_t bytes = area(padded(values.rows), values.cols) * kBf16Bytes;
    if (weight.copies<PlannedCopy>() == nullptr) weight_copies_ += bytes;
    weight.set_copies(std::make_unique<PlannedCopy>(bytes));
    if (!has_gemm_padding(values)) result_ = std::max(result_, area(values.rows, values.cols) * sizeof(float));
  }

  void prepare_generator(const Weight& weight, int rows, Purpose purpose) override {
    const int words = weight.values().rows;
    rows = std::min(rows, gpu::logit_rows_per_chunk(settings_.logits_budget, words));
    prepare_gemm(weight, rows, purpose);
    logits_ = std::max(logits_, area(rows, words) * sizeof(float));
    if (bf16_ && purpose == Purpose::training) gradient_ = std::max(gradient_, area(rows, words) * kBf16Bytes);
  }

  [[nodiscard]] std::size_t logit_bytes() const override { return logits_ + gradient_; }

 private:
  // A PlannedCopy marks a weight whose copy has been counted.
  struct PlannedCopy final : PackedCopies {
    explicit PlannedCopy(std::size_t planned) : size(planned) {}
    void refresh(Matrix /*values*/) override {}
    [[nodiscard]] std::size_t bytes() const override { return size; }

    std::size_t size;
  };

  static std::size_t area(int rows, int cols) { return static_cast<std::size_t>(rows) * padded(cols); }

  [[nodiscard]] std::size_t scratch_bytes() const override {
    constexpr std::size_t kUpdateState = 4'600'000;
    return weight_copies_ + result_ + logit_bytes() + cublas_workspace_bytes(90) + 2 * kTransferBytes + kUpdateState;
  }

  ModuleSettings settings_;
  bool bf16_;
  std::size_t weight_copies_ = 0;  // All four sizes are in bytes.
  std::size_t result_ = 0;
  std::size_t logits_ = 0;
  std::size_t gradient_ = 0;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Planner> make_cuda_planner(const ModuleSettings& settings) {
  return std::make_unique<cuda::CudaPlanner>(settings);
}

}  // namespace nmt::kernels
