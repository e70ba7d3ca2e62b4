#include "kernels/cpu/cpu_backend.h"

#include <algorithm>
#include <atomic>
#include <iomanip>
#include <numeric>
#include <sstream>

#include "kernels/cpu/int8_packing.h"
#include "kernels/cpu/peak_flops.h"
#include "kernels/cpu/processor.h"
#include "kernels/cpu/simd/attention.h"
#include "kernels/cpu/simd/elementwise.h"
#include "kernels/cpu/simd/gru.h"
#include "kernels/cpu/simd/lstm.h"
#include "kernels/cpu/simd/optimizer.h"
#include "kernels/cpu/simd/packing.h"
#include "kernels/cpu/simd/quantize.h"
#include "kernels/cpu/simd/softmax.h"
#include "kernels/cpu/simd/sparse.h"
#include "kernels/cpu/tiled_gemm.h"
#include "kernels/cpu/tiled_generator.h"
#include "kernels/host_backend.h"

namespace nmt::kernels {
namespace cpu {
namespace {

// An exponential or a hash costs this much in the units of ThreadTeam::for_rows.
constexpr int kCostlyOperation = 8;

Matrix rows_of(Matrix matrix, Range rows) { return matrix.row_range(rows.first, rows.count); }

void zero_rows(Matrix matrix) {
  for (int r = 0; r < matrix.rows; ++r) std::fill_n(matrix.row(r), matrix.cols, 0.0F);
}

void gather_int8_row(Matrix source, Matrix output, Write write) {
  if (!output.quantized()) return dequantize(source, output, write);
  std::copy_n(source.data, source.cols, output.data);
  *output.row_largest = *source.row_largest;
}

void dropout_rows(Matrix input, const Dropout& mask, Matrix output, Write write, Range rows) {
  if (mask.rate == 0) return copy_rows(rows_of(input, rows), rows_of(output, rows), write);
  apply_dropout(rows_of(input, rows), {mask.rate, mask.id, mask.keys.range(rows.first, rows.count)},
                rows_of(output, rows), write);
}

// A thread drops the rows that it has just computed, or is about to read, so dropout costs no barrier.
void drop_output(Matrix hidden, const Dropped& output, Range rows) {
  if (output.present()) dropout_rows(hidden, output.mask, output.values, Write::overwrite, rows);
}

void add_output_gradient(const Dropped& gradient, Matrix hidden_gradient, Range rows) {
  if (gradient.present()) dropout_rows(gradient.values, gradient.mask, hidden_gradient, Write::add, rows);
}

// Returns the slots at which to cut a time loop so that each thread has an equal share of the tokens, or nothing if the
// threads should divide each kernel. A thread with sentences of its own needs no barrier, but it reads every weight at
// each step, which pays only with enough rows, or with weights that stay in its L2 cache.
std::vector<int> split_by_sentences(const SequencePlan& plan, int threads) {
  constexpr int kFewestRowsPerThread = 24;
  const SequenceLayout& layout = *plan.layout;
  const bool has_rows = layout.rows() >= kFewestRowsPerThread * threads * layout.steps();
  const bool fits_cache = layout.width() >= threads && plan.weight_bytes <= static_cast<double>(l2_cache_bytes());
  if (threads == 1 || !(has_rows || fits_cache)) return {};
  std::vector<int> borders{0};
  std::int64_t tokens = 0;
  for (int slot = 0, steps = layout.steps(); slot < layout.width(); ++slot) {
    while (layout.rows_at(steps - 1) <= slot) --steps;
    tokens += steps;
    while (tokens * threads >= std::ssize(borders) * layout.rows()) borders.push_back(slot + 1);
  }
  return borders;
}

// Divides each kernel's rows among the threads. The arithmetic is in simd/, tiled_gemm.cc and tiled_generator.cc.
class CpuBackend final : public HostBackend<float> {
 public:
  explicit CpuBackend(const CpuSettings& settings)
      : workers_(settings.threads, choose_tile_format(settings.precision, settings.gemm, settings.blas_library)),
        generator_(workers_, settings.exponentials_budget) {}

  [[nodiscard]] std::string description() const override {
    const TileFormat::Type type = workers_.format.type;
    return "CPU (" + library_name(workers_.format).name + ", Highway), " + instruction_set() + ", " +
           workers_.format.precision() + (type == TileFormat::Type::emulated_bf16 ? " (emulated), " : ", ") +
           std::to_string(team().size()) + (team().size() == 1 ? " thread" : " threads");
  }

  [[nodiscard]] DeviceFacts facts() const override {
    DeviceFacts facts{.precision = workers_.format.precision(),
                      .threads = team().size(),
                      .libraries = {{"oneDNN", library_name({}).version}, {"Highway", NMT_HIGHWAY_VERSION}}};
    if (const LibraryName used = library_name(workers_.format); !used.version.empty())
      facts.libraries[used.name] = used.version;
    return facts;
  }
  [[nodiscard]] double measure_peak() override { return measure_peak_flops(workers_); }
  void run_empty_kernel() override { team().meet(); }
  void set_profiler(profiler::Profiler* profiler) override { workers_.team.set_profiler(profiler); }

  [[nodiscard]] BackendTraits traits() const override { return workers_.traits(); }

  [[nodiscard]] std::vector<std::string> take_overheads() override {
    const WorkBalance balance = workers_.team.take_balance();
    if (team().size() == 1 || balance.busiest == 0) return {};
    std::ostringstream line;
    line << "threads: parallel_regions:" << balance.regions << ",operations:" << balance.operations
         << ",on_busiest_threads:" << balance.busiest << ",counted_speedup:" << std::setprecision(3)
         << static_cast<double>(balance.operations) / static_cast<double>(balance.busiest);
    return {line.str()};
  }

  void run_concurrently(int jobs, const std::function<void(int, int)>& work) override {
    std::atomic<int> taken = 0;
    team().run([&](int thread) {
      if (thread >= jobs) return;
      for (int job = taken++; job < jobs; job = taken++) work(job, thread);
    });
  }

  using HostBackend::download;
  using HostBackend::upload;

  void upload(const float* host, Matrix destination) override {
    if (!destination.quantized()) return HostBackend::upload(host, destination);
    const Matrix source = Matrix::over(const_cast<float*>(host), destination.rows, destination.cols);
    team().for_rows(source.rows, source.cols,
                    [&](Range rows) { store_int8(rows_of(source, rows), rows_of(destination, rows)); });
  }

  void download(Matrix source, float* host) override {
    if (!source.quantized()) return HostBackend::download(source, host);
    dequantize(source, Matrix::over(host, source.rows, source.cols), Write::overwrite);
  }

  void prepare_gemm(const Weight& weight, int rows, Purpose purpose) override { gemms_.prepare(weight, rows, purpose); }

  void prepare_generator(const Weight& weight, int rows, Purpose purpose) override {
    generator_.prepare(weight, rows, purpose);
  }

  void sequence(const SequencePlan& plan, const std::function<void(int)>& body) override {
    const std::vector<int> borders = split_by_sentences(plan, team().available().count);
    if (borders.empty()) return HostBackend::sequence(plan, body);
    team().run_on_rows([&](int thread) { return Range{borders[thread], borders[thread + 1] - borders[thread]}; },
                       [&] { HostBackend::sequence(plan, body); });
  }

  void set_gradient_key(std::optional<std::uint32_t> key) override { workers_.gradient_key = key; }

  void gemm(Matrix input, const Weight& weight, Orientation orientation, Matrix output, Write write) override {
    gemms_.gemm(input, weight, orientation, output, write);
  }

  void gemm_joined(MatrixPair inputs, WeightPair weights, Matrix output, Write write) override {
    gemms_.gemm_joined(inputs, weights, output, write);
  }

  void gemm_split(Matrix input, WeightPair weights, MatrixPair outputs) override {
    gemms_.gemm_split(input, weights, outputs);
  }

  void weight_gradient(Matrix left, Matrix right, Matrix output, Write write) override {
    gemms_.weight_gradient(left, right, output, write);
  }

  void zero(Matrix matrix) override {
    team().for_rows(matrix.rows, matrix.cols, [&](Range rows) { zero_rows(rows_of(matrix, rows)); });
  }

  void copy(Matrix source, Matrix output, Write write) override {
    team().for_rows(source.rows, source.cols,
                    [&](Range rows) { copy_rows(rows_of(source, rows), rows_of(output, rows), write); });
  }

  void lerp(Matrix source, double weight, Matrix output) override {
    team().for_rows(source.rows, source.cols, [&](Range rows) {
      lerp_rows(rows_of(source, rows), static_cast<float>(weight), rows_of(output, rows));
    });
  }

  void gather_rows(Matrix source, Indices rows, Matrix output, Write write) override {
    team().for_rows(rows.size, output.cols, [&](Range mine) {
      if (!source.quantized())
        return copy_picked_rows(source, rows.range(mine.first, mine.count), rows_of(output, mine), write);
      for (int r = mine.first; r < mine.end(); ++r) {
        if (rows.data[r] != kNoIndex) {
          gather_int8_row(source.row_range(rows.data[r], 1), output.row_range(r, 1), write);
        } else if (write == Write::overwrite) {
          zero_rows(output.row_range(r, 1));
        }
      }
    });
  }

  // A frequent word's group is far larger than most, so the threads take a few groups at a time.
  void scatter_add(Matrix source, RowGroups groups, Matrix output) override {
    constexpr int kGroupsInItem = 16;
    team().for_each(divide_up(groups.count(), kGroupsInItem), [&](int item, int /*thread*/) {
      std::vector<WeightedRow> members;
      const int first = item * kGroupsInItem;
      const int end = std::min(first + kGroupsInItem, groups.count());
      for (int g = first; g < end; ++g) {
        members.clear();
        for (int i = groups.offsets.data[g]; i < groups.offsets.data[g + 1]; ++i)
          members.push_back({source.row(groups.members.data[i]), 1});
        sum_weighted_rows(members, output.row(groups.output_row(g)), output.cols, Write::add);
      }
      ThreadTeam::count(std::int64_t{groups.offsets.data[end] - groups.offsets.data[first]} * output.cols);
    });
  }

  void sum_rows(Matrix source, Matrix output, Write write) override {
    constexpr int kLine = 16;  // Threads write whole cache lines.
    team().for_rows(divide_up(source.cols, kLine), source.rows * kLine, [&](Range lines) {
      const int first = lines.first * kLine;
      const int count = std::min(lines.count * kLine, source.cols - first);
      column_sums(source.columns(first, count), output.columns(first, count), write);
    });
  }

  void dropout(Matrix input, const Dropout& mask, Matrix output, Write write) override {
    team().for_rows(input.rows, input.cols * 2, [&](Range rows) { dropout_rows(input, mask, output, write, rows); });
  }

  void tanh_forward(Matrix values) override {
    team().for_rows(values.rows, values.cols * kCostlyOperation,
                    [&](Range rows) { apply_tanh(rows_of(values, rows)); });
  }

  void tanh_backward(Matrix output, Matrix gradient) override {
    team().for_rows(output.rows, output.cols,
                    [&](Range rows) { apply_tanh_derivative(rows_of(output, rows), rows_of(gradient, rows)); });
  }

  void lstm_forward(const LstmForward& cell) override {
    team().for_rows(cell.gates.rows, cell.gates.cols * kCostlyOperation, [&](Range rows) {
      lstm_forward_rows(cell, rows);
      drop_output(cell.hidden, cell.output, rows);
    });
  }

  void lstm_backward(const LstmBackward& cell) override {
    team().for_rows(cell.gates.rows, cell.gates.cols * 2, [&](Range rows) {
      add_output_gradient(cell.output_gradient, cell.hidden_gradient, rows);
      lstm_backward_rows(cell, rows);
    });
  }

  void gru_forward(const GruForward& cell) override {
    team().for_rows(cell.gates.rows, cell.gates.cols * kCostlyOperation, [&](Range rows) {
      gru_forward_rows(cell, rows);
      drop_output(cell.hidden, cell.output, rows);
    });
  }

  void gru_backward(const GruBackward& cell) override {
    team().for_rows(cell.gates.rows, cell.gates.cols * 2, [&](Range rows) {
      add_output_gradient(cell.output_gradient, cell.hidden_gradient, rows);
      gru_backward_rows(cell, rows);
    });
  }

  void attention_forward(const AttentionForward& attention) override {
    team().for_rows(attention.queries.rows, attention.queries.cols * attention.weights.cols,
                    [&](Range rows) { attention_forward_rows(attention, rows); });
    const Matrix activation = attention.activation;
    gemm(attention.states, *attention.state_weight, Orientation::transposed, activation, Write::add);
    team().for_rows(activation.rows, activation.cols * kCostlyOperation, [&](Range rows) {
      apply_tanh(rows_of(activation, rows));
      drop_output(activation, attention.output, rows);
    });
  }

  void attention_backward(const AttentionBackward& attention) override {
    const Matrix gradient = attention.sum_gradient;
    team().for_rows(gradient.rows, gradient.cols * 2, [&](Range rows) {
      dropout_rows(attention.output_gradient.values, attention.output_gradient.mask, gradient, Write::overwrite, rows);
      apply_tanh_derivative(rows_of(attention.activation, rows), rows_of(gradient, rows));
    });
    gemm(gradient, *attention.state_weight, Orientation::plain, attention.state_gradient, Write::add);
    team().for_rows(attention.weights.rows, attention.query_gradient.cols * attention.weights.cols,
                    [&](Range rows) { attention_backward_rows(attention, rows); });
  }

  void attention_backward_memory(const AttentionMemoryBackward& pass) override {
    team().for_rows(pass.groups.count(), pass.vectors.cols * pass.weights.cols,
                    [&](Range groups) { attention_backward_memory_groups(pass, groups); });
  }

  void generator_loss(const GeneratorLoss& loss) override { generator_.run(loss, loss_totals()); }
  void begin_generator_loss(const GeneratorLoss& loss) override { generator_.begin(loss); }
  void end_generator_loss(const GeneratorLoss& loss) override { generator_.end(loss, loss_totals()); }
  [[nodiscard]] int generator_rows(const Weight& weight) const override {
    return generator_.max_rows_per_pass(weight.values().rows);
  }

  void ensemble_log_softmax(Matrix logits, Matrix bias, Matrix total, Write write) override {
    team().for_rows(logits.rows, logits.cols * kCostlyOperation, [&](Range rows) {
      ensemble_log_softmax_rows(rows_of(logits, rows), bias.row(0), rows_of(total, rows), write);
    });
  }

  void log_softmax_top_k(const TopK& search) override {
    team().for_rows(search.logits.rows, search.logits.cols, [&](Range rows) { top_k_rows(search, rows); });
  }

  [[nodiscard]] double squared_norm(const std::vector<ParameterUpdate>& parameters) override {
    const int threads = team().size();
    std::vector<double> squares(threads);
    team().run([&](int thread) {
      for (const ParameterUpdate& parameter : parameters) {
        const Matrix mine = rows_of(parameter.gradient, partition(parameter.gradient.rows, threads, thread));
        squares[thread] += sum_of_squares(mine);
        ThreadTeam::count(static_cast<std::int64_t>(2 * mine.size()));
      }
    });
    return std::accumulate(squares.begin(), squares.end(), 0.0);
  }

  void update(const std::vector<ParameterUpdate>& parameters, const UpdateRule& rule) override {
    const int threads = team().size();
    const UpdateStep step =
        plan_update(rule.knows_norm ? rule.squared_norm : squared_norm(parameters), rule, counters());
    if (step.skip) return;
    team().run([&](int thread) {
      for (const ParameterUpdate& parameter : parameters) {
        const bool is_sgd = rule.method == UpdateMethod::sgd;
        const Range mine = partition(is_sgd ? parameter.gradient.rows : parameter.value.rows, threads, thread);
        is_sgd ? sgd_rows(parameter, step, mine) : adaptive_rows(rule.method, parameter, step, mine);
        ThreadTeam::count(std::int64_t{is_sgd ? 2 : kCostlyOperation} * mine.count * parameter.value.cols);
      }
    });
    for (const ParameterUpdate& parameter : parameters) {
      if (parameter.weight != nullptr) parameter.weight->values_changed();
    }
  }

 private:
  [[nodiscard]] const ThreadTeam& team() const { return workers_.team; }

  Workers workers_;
  TiledGemm gemms_{workers_};
  TiledGenerator generator_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Backend> make_cpu_backend(const CpuSettings& settings) {
  if (settings.precision == Precision::tf32) throw std::invalid_argument("the CPU back end has no tf32");
  return std::make_unique<cpu::CpuBackend>(settings);
}

}  // namespace nmt::kernels
