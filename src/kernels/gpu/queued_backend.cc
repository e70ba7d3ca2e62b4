#include "kernels/gpu/queued_backend.h"

#include <algorithm>
#include <sstream>

#include "kernels/pass_scope.h"

namespace nmt::kernels::gpu {

QueuedBackend::QueuedBackend(std::unique_ptr<Queue> queue, std::size_t logits_budget)
    : queue_(std::move(queue)), logits_budget_(logits_budget), logits_(*queue_), row_statistics_(*queue_) {}

std::vector<std::string> QueuedBackend::overhead_lines(const char* label, const std::string& counts,
                                                       const char* remedy) {
  const EventClock::Totals clock = queue_->take_totals();
  std::ostringstream line;
  line << label << ": idle:" << clock.idle_seconds << counts << ",host_queueing:" << clock.host_seconds
       << ",device:" << clock.device_seconds;
  constexpr double kLaunchBound = 0.9;
  if (clock.host_seconds <= kLaunchBound * clock.device_seconds) return {line.str()};
  return {
      line.str(),
      std::string("The run is launch-bound: the host took about as long to queue the work as the device took to run "
                  "it, so the nodes' times include the device's waits for the host. ") +
          remedy};
}

void QueuedBackend::attention_forward(const AttentionForward& attention) {
  gemm(attention.states, *attention.state_weight, Orientation::transposed, attention.activation, Write::overwrite);
  attend(attention);
}

void QueuedBackend::attention_backward(const AttentionBackward& attention) {
  attend_backward(attention);
  gemm(attention.sum_gradient, *attention.state_weight, Orientation::plain, attention.state_gradient, Write::add);
}

int QueuedBackend::generator_rows(const Weight& weight) const {
  return logit_rows_per_chunk(logits_budget_, weight.values().rows);
}

void QueuedBackend::prepare_generator(const Weight& weight, int rows, Purpose purpose) {
  rows = logit_rows(weight, rows);
  prepare_gemm(weight, rows, purpose);
  logits_.matrix(rows, padded(weight.values().rows));
  (void)statistics_of(rows);
}

Matrix QueuedBackend::logits_of(const GeneratorLoss& loss) {
  const int words = loss.bias.cols;
  Matrix logits = logits_.matrix(loss.inputs.rows, padded(words)).columns(0, words);
  logits.spare_cols = padded(words) - words;
  return logits;
}

RowStatistics* QueuedBackend::statistics_of(int rows) {
  return reinterpret_cast<RowStatistics*>(row_statistics_.reserve(rows * sizeof(RowStatistics)));
}

Matrix QueuedBackend::log_sums_of(int rows) {
  static_assert(offsetof(RowStatistics, log_sum) == 0);
  return Matrix::over(reinterpret_cast<float*>(statistics_of(rows)), rows, sizeof(RowStatistics) / sizeof(float))
      .columns(0, 1);
}

void QueuedBackend::begin_generator_loss(const GeneratorLoss& loss) {
  const Matrix logits = logits_of(loss);
  {
    const PassScope scope(queue_->profiler(), "generator", "fwd");
    gemm(loss.inputs, *loss.weight, Orientation::transposed, logits, Write::overwrite);
  }
  const PassScope scope(queue_->profiler(), "criterion", "fwd");
  measure_rows(loss, logits, statistics_of(logits.rows));
  if (loss.log_sums.present()) copy(log_sums_of(logits.rows), loss.log_sums, Write::overwrite);
}

void QueuedBackend::end_generator_loss(const GeneratorLoss& loss) {
  const auto timed = [&](std::string_view node, std::string_view pass, const auto& work) {
    const PassScope scope(queue_->profiler(), node, pass);
    work();
  };
  RowStatistics* rows = statistics_of(loss.inputs.rows);
  timed("criterion", "fwd", [&] {
    if (loss.log_sums.present()) copy(loss.log_sums, log_sums_of(loss.inputs.rows), Write::overwrite);
    add_losses(loss, rows);
  });
  if (!loss.input_gradient.present()) return;

  Matrix gradient;
  timed("criterion", "bwd", [&] { gradient = softmax_gradient(loss, logits_of(loss), rows); });
  timed("generator", "bwd", [&] {
    gemm(gradient, *loss.weight, Orientation::plain, loss.input_gradient, Write::overwrite);
    weight_gradient(gradient, loss.inputs, loss.weight_gradient, loss.write);
  });
}

}  // namespace nmt::kernels::gpu
