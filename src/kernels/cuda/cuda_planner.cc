#include "kernels/cuda/cuda_planner.h"

#include <set>

#include "kernels/cuda/shapes.h"

namespace nmt::kernels {
namespace cuda {
namespace {

// Follows CublasProducts::prepare and ChunkedGenerator::prepare. A test holds it to what the emulated GPU gives out.
class CudaPlanner final : public Planner {
 public:
  explicit CudaPlanner(const CudaSettings& settings)
      : settings_(settings),
        bf16_(settings.precision == Precision::bf16 || settings.precision == Precision::automatic) {}

  [[nodiscard]] std::string description() const override { return bf16_ ? "GPU, bf16" : "GPU, fp32"; }
  [[nodiscard]] Matrix shape(int rows, int cols) const override { return aligned_shape(rows, cols); }
  [[nodiscard]] SequenceLayout lay_out(const std::vector<int>& lengths) const override {
    return padded_layout(lengths, settings_.graphs);
  }

  void prepare_products(Matrix weight, int rows, Purpose /*purpose*/) override {
    prepare(weight, rows, std::max(weight.rows, weight.cols));
  }

  void prepare_generator(Matrix weight, int rows, Purpose /*purpose*/) override {
    rows = std::min(padded(rows), logit_rows_per_chunk(settings_.logits_budget, weight.rows));
    prepare(weight, rows, weight.cols);
    logits_ = std::max(logits_, area(rows, weight.rows) * (sizeof(float) + (bf16_ ? kBf16Bytes : 0)));
  }

 private:
  static std::size_t area(int rows, int cols) { return static_cast<std::size_t>(padded(rows)) * padded(cols); }

  void prepare(Matrix weight, int rows, int widest_input) {
    if (!bf16_) return;
    if (known_.insert(weight.data).second) weight_copies_ += 2 * area(weight.rows, weight.cols);
    left_ = std::max(left_, area(rows, widest_input));
    right_ = std::max(right_, area(rows, weight.cols));
  }

  [[nodiscard]] std::size_t scratch_bytes() const override {
    constexpr std::size_t kUpdateState = 4'400'000;
    return (weight_copies_ + left_ + right_) * kBf16Bytes + logits_ + cublas_workspace_bytes(90) + kUpdateState;
  }

  CudaSettings settings_;
  bool bf16_;
  std::set<const std::byte*> known_;
  std::size_t weight_copies_ = 0;  // these three in bf16 values
  std::size_t left_ = 0;
  std::size_t right_ = 0;
  std::size_t logits_ = 0;  // bytes
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Planner> make_cuda_planner(const CudaSettings& settings) {
  return std::make_unique<cuda::CudaPlanner>(settings);
}

}  // namespace nmt::kernels
