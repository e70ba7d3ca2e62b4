#pragma once

#include <cstdint>

#include "kernels/backend.h"

namespace nmt::kernels {

// Stands in for a device, to learn what a run would need. It adds up the memory that is asked of it, hands out
// addresses that nothing may read, and computes nothing. A device's own planner adds its layouts and scratch memory.
class Planner : public Backend {
 public:
  [[nodiscard]] std::size_t planned_bytes() const { return requested_ + scratch_bytes(); }
  // Returns the part of those in which the generator keeps its logits and their gradient.
  [[nodiscard]] virtual std::size_t logit_bytes() const = 0;

  [[nodiscard]] std::byte* allocate(std::size_t bytes) final {
    constexpr std::uintptr_t kFirstAddress = 4096;
    requested_ += bytes;
    return reinterpret_cast<std::byte*>(kFirstAddress + requested_ - bytes);  // NOLINT(*-int-to-ptr)
  }

  [[nodiscard]] DeviceFacts facts() const final { return {}; }
  [[nodiscard]] double measure_peak() final { return 0; }
  void set_profiler(profiler::Profiler*) final {}
  void release(std::byte*) noexcept final {}
  void upload(const float*, Matrix) final {}
  void upload(const std::int32_t*, Indices) final {}
  void download(Matrix, float*) final {}
  void download(Indices, std::int32_t*) final {}
  void sequence(const SequencePlan&, const std::function<void(int)>&) final {}
  void gemm(Matrix, const Weight&, Orientation, Matrix, Write) final {}
  void weight_gradient(Matrix, Matrix, Matrix, Write) final {}
  void zero(Matrix) final {}
  void copy(Matrix, Matrix, Write) final {}
  void lerp(Matrix, double, Matrix) final {}
  void gather_rows(Matrix, Indices, Matrix, Write) final {}
  void scatter_add(Matrix, RowGroups, Matrix) final {}
  void sum_rows(Matrix, Matrix, Write) final {}
  void dropout(Matrix, const Dropout&, Matrix, Write) final {}
  void tanh_forward(Matrix) final {}
  void tanh_backward(Matrix, Matrix) final {}
  void lstm_forward(const LstmForward&) final {}
  void lstm_backward(const LstmBackward&) final {}
  void gru_forward(const GruForward&) final {}
  void gru_backward(const GruBackward&) final {}
  void attention_forward(const AttentionForward&) final {}
  void attention_backward(const AttentionBackward&) final {}
  void attention_backward_memory(const AttentionMemoryBackward&) final {}
  void begin_generator_loss(const GeneratorLoss&) final {}
  void end_generator_loss(const GeneratorLoss&) final {}
  void ensemble_log_softmax(Matrix, Matrix, Matrix, Write) final {}
  void log_softmax_top_k(const TopK&) final {}
  void update(const std::vector<ParameterUpdate>&, const UpdateRule&) final {}
  [[nodiscard]] double squared_norm(const std::vector<ParameterUpdate>&) final { return 0; }
  LossTotals take_loss() final { return {}; }
  UpdateCounters update_counters() final { return {}; }
  void set_update_counters(const UpdateCounters&) final {}

 private:
  // Returns the memory that the back end takes for itself in `prepare_gemm` and `prepare_generator`.
  [[nodiscard]] virtual std::size_t scratch_bytes() const = 0;

  std::size_t requested_ = 0;
};

}  // namespace nmt::kernels
