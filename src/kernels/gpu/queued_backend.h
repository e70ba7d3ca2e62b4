#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/backend.h"
#include "kernels/gpu/arithmetic.h"
#include "kernels/gpu/queue.h"

namespace nmt::kernels::gpu {

// What the back ends of the modules have in common: a queue, and the calls that are made of other calls.
class QueuedBackend : public Backend {
 public:
  void set_profiler(profiler::Profiler* profiler) final { queue_->set_profiler(profiler); }

  [[nodiscard]] std::byte* allocate(std::size_t bytes) final { return queue_->allocate(bytes); }
  void release(std::byte* data) noexcept final { queue_->release(data); }
  using Backend::upload;
  void upload(const std::int32_t* host, Indices destination) final {
    queue_->upload(host, destination.data, destination.size * sizeof(std::int32_t));
  }
  void send_uploads() final { queue_->send_uploads(); }

  void move_rows(const std::vector<RowMove>& moves) override = 0;
  void zero(Matrix matrix) final { move_rows({{.output = matrix}}); }
  void copy(Matrix source, Matrix output, Write write) final { move_rows({{source, {}, output, write}}); }
  void gather_rows(Matrix source, Indices rows, Matrix output, Write write) final {
    move_rows({{source, rows, output, write}});
  }

  void attention_forward(const AttentionForward& attention) final;
  void attention_backward(const AttentionBackward& attention) final;

  // The generator takes as many rows at a time as the budget for their logits allows. The logits are read for the loss,
  // and once more for the gradient and its column sums.
  void prepare_generator(const Weight& weight, int rows, Purpose purpose) override;
  void begin_generator_loss(const GeneratorLoss& loss) final;
  void end_generator_loss(const GeneratorLoss& loss) final;
  [[nodiscard]] int generator_rows(const Weight& weight) const final;

 protected:
  QueuedBackend(std::unique_ptr<Queue> queue, std::size_t logits_budget);

  [[nodiscard]] Queue& queue() const { return *queue_; }
  [[nodiscard]] int logit_rows(const Weight& weight, int rows) const { return std::min(rows, generator_rows(weight)); }
  void lower_logits_budget(std::size_t bytes) { logits_budget_ = std::min(logits_budget_, bytes); }
  // Returns the lines of `take_overheads`, with a module's own counts and its own remedy for a launch-bound run.
  [[nodiscard]] std::vector<std::string> overhead_lines(const char* label, const std::string& counts,
                                                        const char* remedy);

 private:
  // These two leave out the GEMM with `state_weight`. Forward, `activation` already holds its result.
  virtual void attend(const AttentionForward& attention) = 0;
  virtual void attend_backward(const AttentionBackward& attention) = 0;
  // `logits` are without the bias.
  virtual void measure_rows(const GeneratorLoss& loss, Matrix logits, RowStatistics* rows) = 0;
  // Fills the loss's log_probs, and adds to the totals.
  virtual void add_losses(const GeneratorLoss& loss, RowStatistics* rows) = 0;
  // Writes the bias's gradient, and returns that of the logits, which may take their place.
  virtual Matrix softmax_gradient(const GeneratorLoss& loss, Matrix logits, RowStatistics* rows) = 0;

  [[nodiscard]] Matrix logits_of(const GeneratorLoss& loss);
  [[nodiscard]] RowStatistics* statistics_of(int rows);
  [[nodiscard]] Matrix log_sums_of(int rows);

  std::unique_ptr<Queue> queue_;
  std::size_t logits_budget_;
  DeviceBuffer logits_;
  DeviceBuffer row_statistics_;
};

}  // namespace nmt::kernels::gpu
