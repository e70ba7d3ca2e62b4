#include <array>
#include <numeric>

#include "kernels/gpu/queued_backend.h"
#include "kernels/interface_hash.h"
#include "kernels/opencl/clblast_gemm.h"
#include "kernels/opencl/host_process.h"
#include "kernels/opencl/shapes.h"
#include "kernels/opencl/updater.h"

namespace nmt::kernels::opencl {
namespace {

// Queues each call on the device. The kernels are in device/.
class OpenClBackend final : public gpu::QueuedBackend {
 public:
  explicit OpenClBackend(const ModuleSettings& settings)
      : QueuedBackend(std::make_unique<CommandQueue>(Device::open(settings.device)), settings.logits_budget),
        queue_(static_cast<CommandQueue&>(queue())) {
    lower_logits_budget(queue_.device().largest_buffer / 2);  // Half leaves room for the logits' padding.
  }

  [[nodiscard]] std::string description() const override { return queue_.device().name + ", fp32"; }
  [[nodiscard]] DeviceFacts facts() const override {
    const cl::Device& device = queue_.device().handle;
    return {.gpu = queue_.device().name,
            .precision = "fp32",
            .threads = device.getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_CPU
                           ? static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>())
                           : 1,
            .libraries = {{"CLBlast", Clblast::version()},
                          {"OpenCL", device.getInfo<CL_DEVICE_VERSION>()},
                          {"OpenCL driver", device.getInfo<CL_DRIVER_VERSION>()}}};
  }
  [[nodiscard]] double measure_peak() override { return clblast_.measure_peak(); }
  void run_empty_kernel() override { queue_.launch("empty", 1); }
  [[nodiscard]] BackendTraits traits() const override {
    BackendTraits traits = kTraits;
    traits.takes_host_memory = queue_.device().is_unified;
    return traits;
  }
  [[nodiscard]] std::vector<std::string> take_overheads() override {
    return overhead_lines("opencl", "", "Larger batches help");
  }

  [[nodiscard]] Matrix shape(int rows, int cols) const override { return dense_shape(rows, cols); }

  using QueuedBackend::upload;
  void upload(const float* host, Matrix destination) override {
    queue_.start_write(host, destination);
    queue_.wait();
  }
  void download(Matrix source, float* host) override { download_together({.matrices = {{source, host}}}); }
  void download(Indices source, std::int32_t* host) override { download_together({.indices = {{source, host}}}); }
  void download_together(const Downloads& downloads) override {
    for (const auto& [source, host] : downloads.matrices) queue_.start_read(source, host);
    for (const auto& [source, host] : downloads.indices)
      queue_.start_read(Matrix::over(source.data, 1, source.size), host);
    queue_.wait();
  }

  void prepare_gemm(const Weight& weight, int rows, Purpose /*purpose*/) override {
    clblast_.prepare(weight.values(), rows);
  }

  [[nodiscard]] SequenceLayout lay_out(const std::vector<int>& lengths) const override {
    return SequenceLayout::packed(lengths);
  }

  void sequence(const SequencePlan& plan, const std::function<void(int)>& body) override {
    const int steps = plan.layout->steps();
    for (int step = 0; step < steps; ++step) body(plan.backward ? steps - 1 - step : step);
  }

  void gemm(Matrix input, const Weight& weight, Orientation orientation, Matrix output, Write write) override {
    clblast_.gemm(input, Orientation::plain, weight.values(), orientation, output, write);
  }

  void weight_gradient(Matrix left, Matrix right, Matrix output, Write write) override {
    if (left.rows == 0) return move_rows({{.output = output, .write = write}});
    clblast_.gemm(left, Orientation::transposed, right, Orientation::plain, output, write);
  }

  void move_rows(const std::vector<RowMove>& moves) override {
    std::array<RowMove, 4> some;
    for (std::size_t first = 0; first < moves.size(); first += some.size()) {
      std::size_t elements = 0;
      for (std::size_t i = 0; i < some.size(); ++i) {
        some[i] = first + i < moves.size() ? moves[first + i] : RowMove{};
        if (some[i].rows.present()) some[i].output = some[i].output.top(some[i].rows.size);
        elements = std::max(elements, some[i].output.size());
      }
      queue_.launch("move_rows", queue_.groups_for(elements), some[0], some[1], some[2], some[3]);
    }
  }

  void lerp(Matrix source, double weight, Matrix output) override {
    queue_.launch("lerp_rows", groups_for(output), source, weight, output);
  }
  void scatter_add(Matrix source, RowGroups groups, Matrix output) override {
    queue_.launch("scatter_add", groups_for(dense_shape(groups.count(), output.cols)), source, groups.offsets,
                  groups.members, groups.output_rows, output);
  }
  void sum_rows(Matrix source, Matrix output, Write write) override {
    queue_.launch("sum_rows", queue_.strips_for(source.cols), source, output, write);
  }
  void dropout(Matrix input, const Dropout& mask, Matrix output, Write write) override {
    queue_.launch("dropout", groups_for(input), input, mask, output, write);
  }
  void tanh_forward(Matrix values) override { queue_.launch("tanh_forward", groups_for(values), values); }
  void tanh_backward(Matrix output, Matrix gradient) override {
    queue_.launch("tanh_backward", groups_for(output), output, gradient);
  }

  void lstm_forward(const LstmForward& cell) override {
    queue_.launch("lstm_forward", groups_for(cell.hidden), cell.gates, cell.input_bias, cell.recurrent_bias,
                  cell.previous_cell, cell.cell, cell.hidden, cell.output);
  }
  void lstm_backward(const LstmBackward& cell) override {
    queue_.launch("lstm_backward", groups_for(cell.cell), cell.gates, cell.previous_cell, cell.cell,
                  cell.hidden_gradient, cell.cell_gradient, cell.previous_cell_gradient, cell.output_gradient);
  }
  void gru_forward(const GruForward& cell) override {
    queue_.launch("gru_forward", groups_for(cell.hidden), cell.gates, cell.recurrent_gates, cell.input_bias,
                  cell.recurrent_bias, cell.previous_hidden, cell.hidden, cell.output);
  }
  void gru_backward(const GruBackward& cell) override {
    queue_.launch("gru_backward", groups_for(cell.previous_hidden), cell.gates, cell.recurrent_gates,
                  cell.previous_hidden, cell.hidden_gradient, cell.previous_hidden_gradient, cell.output_gradient);
  }

  void attention_backward_memory(const AttentionMemoryBackward& pass) override {
    queue_.launch(
        "attention_backward_memory", groups_for(dense_shape(pass.groups.count() * pass.weights.cols, pass.output.cols)),
        pass.groups.offsets, pass.groups.members, pass.spans, pass.weights, pass.vectors, pass.output, pass.scorer);
  }
  void ensemble_log_softmax(Matrix logits, Matrix bias, Matrix total, Write write) override {
    queue_.launch("ensemble_log_softmax", logits.rows, logits, bias, total, write);
  }
  void log_softmax_top_k(const TopK& search) override {
    queue_.launch("log_softmax_top_k", search.logits.rows, search.logits, search.bias, search.reserved,
                  search.log_probs, search.words, search.forced, search.forced_log_probs);
  }

  void update(const std::vector<ParameterUpdate>& parameters, const UpdateRule& rule) override {
    updater_.update(parameters, rule);
  }
  UpdateCounters update_counters() override { return updater_.counters(); }
  void set_update_counters(const UpdateCounters& counters) override { updater_.set_counters(counters); }

  [[nodiscard]] double squared_norm(const std::vector<ParameterUpdate>& parameters) override {
    const Matrix partial_sums = updater_.sum_squares(parameters);
    std::vector<float> squares(partial_sums.size());
    download(partial_sums, squares.data());
    return std::accumulate(squares.begin(), squares.end(), 0.0);
  }

  LossTotals take_loss() override {
    const auto value_of = [](WideSum sum) { return double{sum.rounded} + sum.remainder; };
    const DeviceLoss loss = loss_.get();
    loss_.set({});
    return {value_of(loss.negative_log_likelihood), value_of(loss.objective)};
  }

 private:
  [[nodiscard]] std::size_t groups_for(Matrix matrix) const { return queue_.groups_for(matrix.size()); }

  void attend(const AttentionForward& attention) override {
    const AttentionMemory& memory = attention.memory;
    queue_.launch("attention_forward", attention.weights.rows, memory.keys, memory.values, memory.spans, memory.scorer,
                  attention.queries, attention.weights, attention.activation, attention.output);
  }

  void attend_backward(const AttentionBackward& attention) override {
    const AttentionMemory& memory = attention.memory;
    queue_.launch("attention_backward", attention.weights.rows, memory.keys, memory.values, memory.spans, memory.scorer,
                  attention.weights, attention.activation, attention.output_gradient, attention.sum_gradient,
                  attention.score_gradient, attention.query_gradient, attention.queries, attention.scorer_gradient);
  }

  void measure_rows(const GeneratorLoss& loss, Matrix logits, gpu::RowStatistics* rows) override {
    queue_.launch("measure_rows", logits.rows, logits, loss.bias, loss.targets, loss.smoothing_weights, rows);
  }

  void add_losses(const GeneratorLoss& loss, gpu::RowStatistics* rows) override {
    queue_.launch("add_losses", 1, rows, loss.targets, loss.label_smoothing, loss.log_probs, loss_.address());
  }

  Matrix softmax_gradient(const GeneratorLoss& loss, Matrix logits, gpu::RowStatistics* rows) override {
    queue_.launch("softmax_gradient", queue_.strips_for(logits.cols), logits, loss.bias, loss.targets,
                  loss.label_smoothing, loss.smoothing_weights, rows, loss.bias_gradient, loss.write);
    return logits;
  }

  CommandQueue& queue_;
  Clblast clblast_{queue_};
  Updater updater_{queue_};
  DeviceValue<DeviceLoss> loss_{queue_};
};

std::unique_ptr<Backend> make_backend(const ModuleSettings& settings) {
  if (settings.precision != Precision::automatic && settings.precision != Precision::fp32)
    throw std::invalid_argument("the OpenCL back end has only fp32");
  const KeptSignals kept;
  return std::make_unique<OpenClBackend>(settings);
}

}  // namespace
}  // namespace nmt::kernels::opencl

const nmt::kernels::DeviceModule* nmt_device_module() {
  using namespace nmt::kernels;
  static constexpr DeviceModule kModule{NMT_INTERFACE_HASH, opencl::list_devices, opencl::make_backend};
  return &kModule;
}
