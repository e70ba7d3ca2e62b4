#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/all_reduce.h"
#include "kernels/matrix.h"
#include "kernels/operations.h"
#include "kernels/rnn_pass.h"
#include "kernels/sequence_layout.h"
#include "profiler/profiler.h"

namespace nmt::kernels {

// The type of a GEMM's operands. Accumulators, states and master weights are never below fp32.
enum class Precision : std::uint8_t { automatic, fp32, bf16, tf32, int8 };

// Describes the device on which a profile was taken.
struct DeviceFacts {
  std::string gpu;  // The name of a module's device is empty for the host's own back ends.
  std::string precision;
  int threads = 1;
  std::map<std::string, std::string> libraries;  // versions by name
};

// The model and the trainer adapt to these properties of a back end.
struct BackendTraits {
  bool has_own_memory = false;     // The host cannot read a matrix where it lies.
  bool takes_host_memory = false;  // That memory is still taken from the host's, as on an integrated GPU.
  bool pads_sequences = false;     // Every layout is a rectangle, with rows that belong to no token.
  bool records_sequences = false;  // A time loop's body may be recorded, so it must open no scope.
  bool reads_bf16_copies = false;  // GEMMs take their operands from Matrix::bf16 where there is one.
  bool loads_lazily = false;       // Each new shape may load code, which a warm-up should keep out of the profile.
  bool holds_int8 = false;         // GEMMs and `gather_rows` can read weights that are held in int8.
  bool sparse_gradient = false;    // See GeneratorLoss::sparse_keys.
  int weight_bytes = 4;            // A GEMM reads this many bytes for each value of a weight.
  int concurrency = 1;             // See Backend::run_concurrently.
};

// A time loop. A back end may record the body's calls and replay them whenever the same plan comes with a layout
// of the same width, so a body passes only arguments that follow from the plan, the width and the step.
// A back end may also run the loop on several threads at once, each for some of the slots. So a body changes nothing
// but the outputs of its calls, and row i of those belongs to slot i.
struct SequencePlan {
  const void* owner = nullptr;  // The owner identifies the loop's buffers.
  int variant = 0;              // An owner's loops with different arguments have different variants.
  const SequenceLayout* layout = nullptr;
  bool backward = false;    // The loop runs from the last step to the first.
  bool in_decoder = false;  // The log counts the decoder's steps.
  double weight_bytes = 0;  // Each step's GEMMs read this many bytes of weights.
};

// Results to fetch with one wait, each into a dense host array.
struct Downloads {
  std::vector<std::pair<Matrix, float*>> matrices;
  std::vector<std::pair<Indices, std::int32_t*>> indices;
};

// Everything that the model asks of a device. Calls take effect in order, but may return before they have run: only
// downloads, `squared_norm`, `take_loss`, `update_counters` and uploads of matrices wait. The reference back end
// defines the results. A call that is not pure virtual is a fusion of others, and by default makes those in turn.
class Backend {
 public:
  Backend() = default;
  virtual ~Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  // Names the back end, instruction set, precision and threads, for the log.
  [[nodiscard]] virtual std::string description() const = 0;

  [[nodiscard]] virtual DeviceFacts facts() const = 0;
  // Measures the FLOP/s that GEMMs could reach at this precision and thread count. It takes under a second.
  [[nodiscard]] virtual double measure_peak() = 0;
  // Runs a kernel that does nothing, and so costs one barrier or one launch.
  virtual void run_empty_kernel() {}
  // Kernels that span several profile nodes report them here. Null turns that off.
  virtual void set_profiler(profiler::Profiler* profiler) = 0;

  [[nodiscard]] virtual BackendTraits traits() const { return {}; }

  // Returns log lines about the time since the last call that no profile node holds.
  [[nodiscard]] virtual std::vector<std::string> take_overheads() { return {}; }

  // Calls work(job, lane) for each job, in the first min(jobs, `concurrency`) lanes. Jobs in different lanes may share
  // only prepared weights, and may not compute a loss.
  virtual void run_concurrently(int jobs, const std::function<void(int job, int lane)>& work);

  // --- Memory. Use it through a Workspace. Host arrays are dense, and free to change once a call returns.

  // Returns the shape, pitch, element size and padding of a new matrix, without data.
  [[nodiscard]] virtual Matrix shape(int rows, int cols) const = 0;
  [[nodiscard]] virtual std::byte* allocate(std::size_t bytes) = 0;
  virtual void release(std::byte* data) noexcept = 0;
  virtual void upload(const float* host, Matrix destination) = 0;
  // Indices that are uploaded with no other call between them may travel as one transfer, which the next call sends.
  virtual void upload(const std::int32_t* host, Indices destination) = 0;
  // Sends the pending uploads now, so that the profile charges the transfer to the scope that is open.
  virtual void send_uploads() {}
  virtual void download(Matrix source, float* host) = 0;
  virtual void download(Indices source, std::int32_t* host) = 0;
  virtual void download_together(const Downloads& downloads);

  // Announces GEMMs of `weight` with up to `rows` rows, so that scratch memory is taken before the first update.
  virtual void prepare_gemm(const Weight& weight, int rows, Purpose purpose) = 0;
  virtual void prepare_generator(const Weight& weight, int rows, Purpose purpose) = 0;
  // Announces that two prepared weights will be used together in `gemm_joined` and `gemm_split`.
  virtual void prepare_pair(WeightPair /*weights*/) {}

  // --- Sequences

  [[nodiscard]] virtual SequenceLayout lay_out(const std::vector<int>& lengths) const = 0;
  virtual void sequence(const SequencePlan& plan, const std::function<void(int step)>& body) = 0;

  // --- GEMMs

  // While a key is set, the GEMMs' inputs are gradients, which int8 rounds stochastically. Use it through BackwardPass.
  virtual void set_gradient_key(std::optional<std::uint32_t> /*key*/) {}

  // output = input . weight, or input . weight^T. A back end may read its packed copy in place of the values.
  virtual void gemm(Matrix input, const Weight& weight, Orientation orientation, Matrix output, Write write) = 0;

  // output = inputs . weights^T, and outputs += input . weights: a recurrent cell's GEMM over [input; state], forward
  // and backward. Either can be a single GEMM if its activations come from Workspace::pair or `operand_pair`.
  virtual void gemm_joined(MatrixPair inputs, WeightPair weights, Matrix output, Write write);
  virtual void gemm_split(Matrix input, WeightPair weights, MatrixPair outputs);

  // output = left^T . right: a weight's gradient.
  virtual void weight_gradient(Matrix left, Matrix right, Matrix output, Write write) = 0;

  // --- Rows and elements

  virtual void zero(Matrix matrix) = 0;
  virtual void copy(Matrix source, Matrix output, Write write) = 0;
  // output += weight * (source - output). `output` is never a GEMM's weight.
  virtual void lerp(Matrix source, double weight, Matrix output) = 0;
  // output[i] = source[rows[i]], or zero for kNoIndex. An int8 output takes only rows of an int8 source, as copies.
  virtual void gather_rows(Matrix source, Indices rows, Matrix output, Write write) = 0;
  // No move may write what another reads or writes.
  virtual void move_rows(const std::vector<RowMove>& moves);
  // Adds each group's sum to its row of the output.
  virtual void scatter_add(Matrix source, RowGroups groups, Matrix output) = 0;
  // output[0] = the sum of all rows.
  virtual void sum_rows(Matrix source, Matrix output, Write write) = 0;
  // Dropout is its own backward pass. `output` may be `input`.
  virtual void dropout(Matrix input, const Dropout& mask, Matrix output, Write write) = 0;
  virtual void tanh_forward(Matrix values) = 0;
  // gradient *= 1 - output^2
  virtual void tanh_backward(Matrix output, Matrix gradient) = 0;

  // --- Layers

  // Returns a recurrent layer that runs as one call, or null to have the model run it step by step.
  [[nodiscard]] virtual std::unique_ptr<RnnPass> fused_rnn(const RnnPassPlan& /*plan*/) { return nullptr; }
  virtual void lstm_forward(const LstmForward& cell) = 0;
  virtual void lstm_backward(const LstmBackward& cell) = 0;
  virtual void gru_forward(const GruForward& cell) = 0;
  virtual void gru_backward(const GruBackward& cell) = 0;
  virtual void attention_forward(const AttentionForward& attention) = 0;
  virtual void attention_backward(const AttentionBackward& attention) = 0;
  virtual void attention_backward_memory(const AttentionMemoryBackward& pass) = 0;
  // Adds to the loss totals, and to the profile nodes generator.{fwd,bwd} and criterion.{fwd,bwd}.
  virtual void generator_loss(const GeneratorLoss& loss);
  // These are its halves, for at most `generator_rows` rows. The first keeps the logits, and writes each row's
  // log(sum(exp(logit))) to `log_sums` if that is present. The second reads the sums of all the shards from there.
  virtual void begin_generator_loss(const GeneratorLoss& loss) = 0;
  virtual void end_generator_loss(const GeneratorLoss& loss) = 0;
  [[nodiscard]] virtual int generator_rows(const Weight& /*weight*/) const { return std::numeric_limits<int>::max(); }
  // Puts log softmax(logits + bias) into `total`. Adding sums the probabilities, not their logs. It destroys `logits`.
  virtual void ensemble_log_softmax(Matrix logits, Matrix bias, Matrix total, Write write) = 0;
  virtual void log_softmax_top_k(const TopK& search) = 0;

  // --- Training state

  // Returns null if the back end has no library for this, so that the caller all-reduces on the host.
  [[nodiscard]] virtual std::unique_ptr<AllReduce> open_all_reduce(const RankPlan& /*plan*/) { return nullptr; }
  // Scales, clips and applies the gradients. If their norm is not finite, it only counts a skipped update.
  virtual void update(const std::vector<ParameterUpdate>& parameters, const UpdateRule& rule) = 0;
  // Returns the sum of the squares of the gradients.
  [[nodiscard]] virtual double squared_norm(const std::vector<ParameterUpdate>& parameters) = 0;
  // Returns the loss totals since the last call.
  virtual LossTotals take_loss() = 0;
  virtual UpdateCounters update_counters() = 0;
  virtual void set_update_counters(const UpdateCounters& counters) = 0;
};

// Marks its own lifetime as a backward pass.
class BackwardPass {
 public:
  BackwardPass(Backend& backend, std::uint32_t key) : backend_(backend) { backend.set_gradient_key(key); }
  ~BackwardPass() { backend_.set_gradient_key(std::nullopt); }
  BackwardPass(const BackwardPass&) = delete;
  BackwardPass& operator=(const BackwardPass&) = delete;

 private:
  Backend& backend_;
};

}  // namespace nmt::kernels
