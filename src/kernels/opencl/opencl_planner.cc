#include "kernels/opencl/opencl_planner.h"

#include "kernels/gpu/shapes.h"
#include "kernels/opencl/shapes.h"

namespace nmt::kernels {
namespace opencl {
namespace {

// Follows Clblast::prepare and QueuedBackend::prepare_generator. A test holds it to what a driver gives out.
class OpenClPlanner final : public Planner {
 public:
  explicit OpenClPlanner(std::size_t logits_budget) : logits_budget_(logits_budget) {}

  [[nodiscard]] std::string description() const override { return "OpenCL, fp32"; }
  [[nodiscard]] BackendTraits traits() const override { return kTraits; }
  [[nodiscard]] Matrix shape(int rows, int cols) const override { return dense_shape(rows, cols); }
  [[nodiscard]] SequenceLayout lay_out(const std::vector<int>& lengths) const override {
    return SequenceLayout::packed(lengths);
  }

  void prepare_gemm(const Weight& weight, int rows, Purpose /*purpose*/) override {
    gemm_scratch_ = std::max(gemm_scratch_, gemm_scratch_bytes(weight.values(), rows));
  }

  void prepare_generator(const Weight& weight, int rows, Purpose purpose) override {
    const int words = weight.values().rows;
    rows = std::min(rows, gpu::logit_rows_per_chunk(logits_budget_, words));
    prepare_gemm(weight, rows, purpose);
    logits_ = std::max(logits_, sizeof(float) * rows * gpu::padded(words));
  }

  [[nodiscard]] std::size_t logit_bytes() const override { return logits_; }

 private:
  [[nodiscard]] std::size_t scratch_bytes() const override { return gemm_scratch_ + logits_; }

  std::size_t logits_budget_;  // All three sizes are in bytes.
  std::size_t gemm_scratch_ = 0;
  std::size_t logits_ = 0;
};

}  // namespace
}  // namespace opencl

std::unique_ptr<Planner> make_opencl_planner(const ModuleSettings& settings) {
  return std::make_unique<opencl::OpenClPlanner>(settings.logits_budget);
}

}  // namespace nmt::kernels
