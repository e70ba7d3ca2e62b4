#include <numeric>
#include <sstream>

#include "kernels/cuda/cudnn_rnn.h"
#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/downloader.h"
#include "kernels/cuda/nccl_all_reduce.h"
#include "kernels/cuda/padded_gemm.h"
#include "kernels/cuda/shapes.h"
#include "kernels/cuda/time_loops.h"
#include "kernels/cuda/weight_copies.h"
#include "kernels/gpu/module.h"
#include "kernels/gpu/queued_backend.h"
#include "kernels/interface_hash.h"

namespace nmt::kernels::cuda {
namespace {

Precision choose_precision(Precision wanted, const Gpu& gpu) {
  if (wanted == Precision::int8) throw std::invalid_argument("the CUDA back end has no int8");
  const bool has_both = gpu.architecture() >= 80;
  if (wanted == Precision::automatic) return has_both ? Precision::bf16 : Precision::fp32;
  if (wanted == Precision::fp32 || has_both) return wanted;
  throw DeviceUnavailable(gpu.name() + " has neither bf16 nor tf32, which need sm_80. Use -precision fp32");
}

// Queues each call on the GPU's stream. The kernels are in device/.
class CudaBackend final : public gpu::QueuedBackend {
 public:
  explicit CudaBackend(const ModuleSettings& settings)
      : QueuedBackend(std::make_unique<Gpu>(settings.device.value_or(0)), settings.logits_budget),
        gpu_(static_cast<Gpu&>(queue())),
        precision_(choose_precision(settings.precision, gpu_)),
        graphs_(settings.graphs),
        cudnn_(settings.cudnn ? open_cudnn(gpu_, precision_) : nullptr),
        cublas_(gpu_, precision_) {
    state_.reserve(sizeof(DeviceUpdateState));
    check(cudaMemsetAsync(state_.data(), 0, sizeof(DeviceUpdateState), gpu_.queue()), "clear memory");
  }

  ~CudaBackend() override { gpu_.select(); }  // The members' handles are destroyed next.

  [[nodiscard]] std::string description() const override {
    return std::string("CUDA (cuBLAS") + (cudnn_ ? ", cuDNN" : "") + (graphs_ ? ", graphs), " : "), ") + gpu_.name() +
           ", " + precision_name();
  }
  [[nodiscard]] DeviceFacts facts() const override {
    DeviceFacts facts{.gpu = gpu_.name(), .precision = precision_name(), .libraries = cuda_versions()};
    facts.libraries["cuBLAS"] = cublas_.version();
    if (cudnn_) facts.libraries["cuDNN"] = cudnn_version();
    return facts;
  }
  [[nodiscard]] double measure_peak() override { return cublas_.measure_peak(); }
  void run_empty_kernel() override { check(try_empty_kernel(gpu_.queue()), "launch a kernel"); }
  [[nodiscard]] BackendTraits traits() const override { return cuda_traits(cublas_.is_bf16()); }

  [[nodiscard]] std::vector<std::string> take_overheads() override {
    const TimeLoops::Totals loops = loops_.take_totals();
    std::ostringstream counts;
    counts << ",graph_capture:" << loops.capture_seconds << ",graphs_built:" << loops.graphs
           << ",decoder_steps:" << loops.steps << ",replayed_steps:" << loops.replayed_steps;
    return overhead_lines("gpu", counts.str(), "Larger batches help, and so does -cuda_graphs true");
  }

  [[nodiscard]] Matrix shape(int rows, int cols) const override { return aligned_shape(rows, cols, cublas_.is_bf16()); }

  using QueuedBackend::upload;
  // This uploads weights, outside the updates. It waits, since CUDA does not promise to have read pageable memory any
  // sooner.
  void upload(const float* host, Matrix destination) override {
    const std::size_t width = destination.cols * sizeof(float);
    check(cudaMemcpy2DAsync(destination.data, destination.pitch * sizeof(float), host, width, width, destination.rows,
                            cudaMemcpyHostToDevice, gpu_.queue()),
          "upload");
    // A move onto itself writes the matrix's bf16 copy.
    if (destination.bf16 != nullptr) copy(destination, destination, Write::overwrite);
    gpu_.wait();
  }

  void download(Matrix source, float* host) override {
    const std::size_t width = source.cols * sizeof(float);
    gpu_.wait();  // See `read`.
    check(cudaMemcpy2DAsync(host, width, source.data, source.pitch * sizeof(float), width, source.rows,
                            cudaMemcpyDeviceToHost, gpu_.queue()),
          "download");
    gpu_.wait();
  }

  void download(Indices source, std::int32_t* host) override { read(source.data, host, source.size); }

  void download_together(const Downloads& downloads) override {
    Downloader::has_room(downloads) ? downloader_.download(downloads) : Backend::download_together(downloads);
  }

  void prepare_gemm(const Weight& weight, int /*rows*/, Purpose purpose) override { gemms_.prepare(weight, purpose); }
  void prepare_pair(WeightPair weights) override { gemms_.prepare(weights); }
  void prepare_generator(const Weight& weight, int rows, Purpose purpose) override {
    QueuedBackend::prepare_generator(weight, rows, purpose);
    if (purpose == Purpose::training && gemms_.is_bf16())
      bf16_gradient_.matrix(logit_rows(weight, rows), padded(weight.values().rows), kBf16Bytes);
  }

  [[nodiscard]] SequenceLayout lay_out(const std::vector<int>& lengths) const override {
    return padded_layout(lengths, graphs_);
  }

  void sequence(const SequencePlan& plan, const std::function<void(int)>& body) override { loops_.run(plan, body); }

  void gemm(Matrix input, const Weight& weight, Orientation orientation, Matrix output, Write write) override {
    gemms_.gemm(input, weight, orientation, output, write);
  }

  void gemm_joined(MatrixPair inputs, WeightPair weights, Matrix output, Write write) override {
    if (!gemms_.gemm_joined(inputs, weights, output, write)) Backend::gemm_joined(inputs, weights, output, write);
  }

  void gemm_split(Matrix input, WeightPair weights, MatrixPair outputs) override {
    if (!gemms_.gemm_split(input, weights, outputs)) Backend::gemm_split(input, weights, outputs);
  }

  void weight_gradient(Matrix left, Matrix right, Matrix output, Write write) override {
    gemms_.weight_gradient(left, right, output, write);
  }

  void move_rows(const std::vector<RowMove>& moves) override { cuda::move_rows(gpu_.queue(), moves); }
  void lerp(Matrix source, double weight, Matrix output) override {
    cuda::lerp(gpu_.queue(), source, static_cast<float>(weight), output);
  }

  void scatter_add(Matrix source, RowGroups groups, Matrix output) override {
    cuda::scatter_add(gpu_.queue(), source, groups, output);
  }

  void sum_rows(Matrix source, Matrix output, Write write) override {
    cuda::sum_rows(gpu_.queue(), source, output, write);
  }

  void dropout(Matrix input, const Dropout& mask, Matrix output, Write write) override {
    cuda::dropout(gpu_.queue(), input, mask, output, write);
  }

  void tanh_forward(Matrix values) override { cuda::tanh_forward(gpu_.queue(), values); }
  void tanh_backward(Matrix output, Matrix gradient) override { cuda::tanh_backward(gpu_.queue(), output, gradient); }

  [[nodiscard]] std::unique_ptr<RnnPass> fused_rnn(const RnnPassPlan& plan) override {
    gpu_.select();
    return cudnn_ ? cudnn_(plan) : nullptr;
  }

  void lstm_forward(const LstmForward& cell) override { cuda::lstm_forward(gpu_.queue(), cell); }
  void lstm_backward(const LstmBackward& cell) override { cuda::lstm_backward(gpu_.queue(), cell); }
  void gru_forward(const GruForward& cell) override { cuda::gru_forward(gpu_.queue(), cell); }
  void gru_backward(const GruBackward& cell) override { cuda::gru_backward(gpu_.queue(), cell); }
  void attention_backward_memory(const AttentionMemoryBackward& pass) override {
    cuda::attention_backward_memory(gpu_.queue(), pass);
  }
  void ensemble_log_softmax(Matrix logits, Matrix bias, Matrix total, Write write) override {
    cuda::ensemble_log_softmax(gpu_.queue(), logits, bias, total, write);
  }
  void log_softmax_top_k(const TopK& search) override { cuda::log_softmax_top_k(gpu_.queue(), search); }

  [[nodiscard]] std::unique_ptr<AllReduce> open_all_reduce(const RankPlan& plan) override {
    return open_nccl(gpu_, plan);
  }

  void update(const std::vector<ParameterUpdate>& parameters, const UpdateRule& rule) override {
    std::vector<UpdateEntry> entries;
    std::vector<const Weight*> left_behind;
    for (const ParameterUpdate& parameter : parameters) {
      const std::vector<UpdateEntry> ranges = updates_with_copies(parameter);
      entries.insert(entries.end(), ranges.begin(), ranges.end());
      if (!ranges.empty()) continue;
      entries.push_back(update_entry(parameter, {}));
      if (parameter.weight != nullptr) left_behind.push_back(parameter.weight);
    }
    upload_entries(entries);
    cuda::update(gpu_.queue(), entries, rule, state());
    // This finds something to convert only if a GEMM has read a part of a parameter and none has read the rest.
    for (const Weight* weight : left_behind) weight->values_changed();
  }

  [[nodiscard]] double squared_norm(const std::vector<ParameterUpdate>& parameters) override {
    std::vector<UpdateEntry> entries;
    for (const ParameterUpdate& parameter : parameters) entries.push_back(update_entry(parameter, {}));
    upload_entries(entries);
    std::vector<double> squares(sum_squares(gpu_.queue(), entries, state()));
    read(state()->squares, squares.data(), static_cast<int>(squares.size()));
    return std::accumulate(squares.begin(), squares.end(), 0.0);
  }

  LossTotals take_loss() override {
    LossTotals loss;
    read(&state()->loss, &loss, 1);
    check(cudaMemsetAsync(&state()->loss, 0, sizeof(LossTotals), gpu_.stream()), "clear memory");
    return loss;
  }

  UpdateCounters update_counters() override {
    UpdateCounters counters;
    read(&state()->counters, &counters, 1);
    return counters;
  }

  void set_update_counters(const UpdateCounters& counters) override {
    gpu_.upload(&counters, &state()->counters, sizeof(counters));
  }

 private:
  void attend(const AttentionForward& attention) override { cuda::attention_forward(gpu_.queue(), attention); }
  void attend_backward(const AttentionBackward& attention) override {
    cuda::attention_backward(gpu_.queue(), attention);
  }
  void measure_rows(const GeneratorLoss& loss, Matrix logits, RowStatistics* rows) override {
    cuda::measure_rows(gpu_.queue(), loss, logits, rows);
  }
  void add_losses(const GeneratorLoss& loss, RowStatistics* rows) override {
    cuda::add_losses(gpu_.queue(), loss, rows, &state()->loss);
  }
  Matrix softmax_gradient(const GeneratorLoss& loss, Matrix logits, RowStatistics* rows) override {
    const Matrix gradient =
        gemms_.is_bf16() ? bf16_gradient_.matrix(logits.rows, padded(logits.cols), kBf16Bytes) : logits;
    cuda::softmax_gradient(gpu_.queue(), loss, logits, rows, gradient);
    return gradient;
  }

  void upload_entries(const std::vector<UpdateEntry>& entries) {
    if (entries.size() > DeviceUpdateState::kMaxEntries) throw std::length_error("too many parameters for one update");
    gpu_.upload(entries.data(), &state()->entries, entries.size() * sizeof(UpdateEntry));
  }

  [[nodiscard]] const char* precision_name() const {
    return precision_ == Precision::bf16 ? "bf16" : precision_ == Precision::tf32 ? "tf32" : "fp32";
  }
  [[nodiscard]] DeviceUpdateState* state() const { return state_.data<DeviceUpdateState>(); }

  // A copy to pageable memory blocks until the queue has drained, which would count as the host's queueing time.
  template <typename T>
  void read(const T* device, T* host, int count) {
    gpu_.wait();
    check(cudaMemcpyAsync(host, device, count * sizeof(T), cudaMemcpyDeviceToHost, gpu_.queue()), "download");
    gpu_.wait();
  }

  Gpu& gpu_;
  Precision precision_;
  bool graphs_;
  Downloader downloader_{gpu_};
  RnnFactory cudnn_;
  Cublas cublas_;
  PaddedGemm gemms_{gpu_, cublas_};
  DeviceBuffer bf16_gradient_{gpu_};
  TimeLoops loops_{gpu_, graphs_};
  DeviceBuffer state_{gpu_};
};

std::unique_ptr<Backend> make_backend(const ModuleSettings& settings) {
  return std::make_unique<CudaBackend>(settings);
}

}  // namespace
}  // namespace nmt::kernels::cuda

const nmt::kernels::DeviceModule* nmt_device_module() {
  using namespace nmt::kernels;
  static constexpr DeviceModule kModule{NMT_INTERFACE_HASH, cuda::list_devices, cuda::make_backend};
  return &kModule;
}
