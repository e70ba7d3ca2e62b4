#pragma once

#include "kernels/host_backend.h"

namespace nmt::kernels {

// Defines every kernel, in plain Eigen on one thread. T is float or double.
template <typename T>
class ReferenceBackend : public HostBackend<T> {
 public:
  // With Precision::int8 it rounds the operands of the GEMMs that have a weight. Any other precision leaves them in T.
  explicit ReferenceBackend(Precision precision = Precision::automatic) : int8_(precision == Precision::int8) {}

  [[nodiscard]] std::string description() const override {
    return "reference (Eigen), " + facts().precision + ", 1 thread";
  }
  [[nodiscard]] DeviceFacts facts() const override;
  [[nodiscard]] double measure_peak() override;
  void set_profiler(profiler::Profiler* profiler) override { profiler_ = profiler; }
  [[nodiscard]] BackendTraits traits() const override { return {.sparse_gradient = true}; }

  void prepare_gemm(const Weight& /*weight*/, int /*rows*/, Purpose /*purpose*/) override {}
  void prepare_generator(const Weight& /*weight*/, int /*rows*/, Purpose /*purpose*/) override {}

  void set_gradient_key(std::optional<std::uint32_t> key) override { gradient_key_ = key; }
  void gemm(Matrix input, const Weight& weight, Orientation orientation, Matrix output, Write write) override;
  void weight_gradient(Matrix left, Matrix right, Matrix output, Write write) override;

  void zero(Matrix matrix) override;
  void copy(Matrix source, Matrix output, Write write) override;
  void lerp(Matrix source, double weight, Matrix output) override;
  void gather_rows(Matrix source, Indices rows, Matrix output, Write write) override;
  void scatter_add(Matrix source, RowGroups groups, Matrix output) override;
  void sum_rows(Matrix source, Matrix output, Write write) override;
  void dropout(Matrix input, const Dropout& mask, Matrix output, Write write) override;
  void tanh_forward(Matrix values) override;
  void tanh_backward(Matrix output, Matrix gradient) override;

  void lstm_forward(const LstmForward& cell) override;
  void lstm_backward(const LstmBackward& cell) override;
  void gru_forward(const GruForward& cell) override;
  void gru_backward(const GruBackward& cell) override;
  void attention_forward(const AttentionForward& attention) override;
  void attention_backward(const AttentionBackward& attention) override;
  void attention_backward_memory(const AttentionMemoryBackward& pass) override;
  void begin_generator_loss(const GeneratorLoss& loss) override;
  void end_generator_loss(const GeneratorLoss& loss) override;
  void ensemble_log_softmax(Matrix logits, Matrix bias, Matrix total, Write write) override;
  void log_softmax_top_k(const TopK& search) override;

  void update(const std::vector<ParameterUpdate>& parameters, const UpdateRule& rule) override;
  [[nodiscard]] double squared_norm(const std::vector<ParameterUpdate>& parameters) override;

 private:
  void generator_gradients(const GeneratorLoss& loss, Matrix logit_gradient);
  void sparse_generator_gradients(const GeneratorLoss& loss, Matrix logit_gradient);

  bool int8_;
  std::vector<T> logits_;  // The generator keeps them between its halves.
  std::optional<std::uint32_t> gradient_key_;
  profiler::Profiler* profiler_ = nullptr;
};

extern template class ReferenceBackend<float>;
extern template class ReferenceBackend<double>;

}  // namespace nmt::kernels
