#include "nmt/advice/speed_up_flags.h"

#include <algorithm>
#include <set>

#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"

namespace nmt {
namespace {

using Lever = SpeedUpFlags::Lever;
using Effect = SpeedUpFlags::Effect;

class SpeedUpLister {
 public:
  SpeedUpLister(const TrainOptions& options, const TrainingData& data, const kernels::DeviceFacts& facts,
                bool chose_precision)
      : options_(options), device_(options.device), data_(data), facts_(facts), chose_precision_(chose_precision) {}

  std::vector<SpeedUpFlags> all(const std::vector<DeviceOptions>& gpus) {
    if (device_.backend == BackendKind::reference) {
      changes_.push_back({{{"backend", "cpu"}}, Lever::arithmetic, Effect::rounding});
      return std::move(changes_);
    }
    add_precisions();
    if (device_.traits().uses_threads) {
      add_libraries();
      add_threads();
    } else {
      changes_.push_back(move_to({}));
    }
    for (const DeviceOptions& gpu : gpus) add_gpu(gpu);
    // A run that continues must keep its batches.
    if (!options_.continues) add_batches();
    add_sampled_softmax();
    add_sparse_gradient();
    return std::move(changes_);
  }

 private:
  [[nodiscard]] bool names_library() const { return device_.gemm != kernels::GemmLibrary::automatic; }

  void leave_library(SpeedUpFlags& change) const {
    if (names_library()) change.flags.emplace_back("gemm", "auto");
    if (!device_.blas_library.empty()) change.flags.emplace_back("blas_library", "");
  }

  void add_precisions() {
    for (const kernels::Precision offered : device_.traits().precisions) {
      const std::string precision = nmt::name_of(offered);
      if (precision == facts_.precision) continue;
      SpeedUpFlags& change =
          changes_.emplace_back(SpeedUpFlags{{{"precision", precision}}, Lever::arithmetic, Effect::rounding});
      if (precision == "int8" && lacks_int8(device_.gemm)) leave_library(change);
    }
  }

  void add_libraries() {
    using enum kernels::GemmLibrary;
    for (const kernels::GemmLibrary library : {builtin, onednn, blas, eigen}) {
      if (library == device_.gemm || (facts_.precision == "int8" && lacks_int8(library))) continue;
      SpeedUpFlags& change = changes_.emplace_back(
          SpeedUpFlags{{{"gemm", kernels::kGemmLibraryNames.at(static_cast<std::size_t>(library))}}});
      if (!device_.blas_library.empty()) change.flags.emplace_back("blas_library", "");
      // With another library, auto could choose another precision than the one that is timed.
      if (chose_precision_) change.flags.emplace_back("precision", facts_.precision);
    }
  }

  void add_threads() {
    const int cores = thread_count_of({});
    for (const int threads : std::set{cores, std::min(facts_.threads, cores) / 2}) {
      if (threads > 0 && threads != facts_.threads)
        changes_.push_back({{{"threads", std::to_string(threads)}}, Lever::threads});
    }
  }

  // Returns the flags that move the run to another device.
  [[nodiscard]] SpeedUpFlags move_to(const DeviceOptions& other) const {
    SpeedUpFlags change{.effect = Effect::rounding};
    if (other.backend != device_.backend)
      change.flags.emplace_back("backend", other.backend == BackendKind::opencl ? "opencl" : "cpu");
    if (other.gpuid != device_.gpuid) change.flags.emplace_back("gpuid", std::to_string(other.gpuid));
    // The CPU's best precision is seldom a GPU's.
    const bool keeps_precision = other.traits().has(device_.precision) && !device_.traits().uses_threads;
    if (device_.precision != kernels::Precision::automatic && !keeps_precision)
      change.flags.emplace_back("precision", "auto");
    if (other.cudnn != device_.cudnn) change.flags.emplace_back("cudnn", other.cudnn == Cudnn::rnn ? "RNN" : "none");
    return change;
  }

  void add_gpu(DeviceOptions gpu) {
    const bool is_cuda = gpu.traits().has_cuda_options;
    for (const Cudnn cudnn : {Cudnn::none, Cudnn::rnn}) {
      if (cudnn == Cudnn::rnn && (!is_cuda || options_.model.variational())) continue;
      gpu.cudnn = cudnn;
      if (SpeedUpFlags change = move_to(gpu); !change.flags.empty()) changes_.push_back(std::move(change));
    }
    if (is_cuda && gpu.flags() == device_.flags() && !device_.cuda_graphs)
      changes_.push_back({{{"cuda_graphs", "true"}}});
  }

  // A limit that the batches do not reach is not worth timing.
  void add_batches() {
    constexpr double kFewerBatches = 0.9;
    const auto batches_under = [&](const SpeedUpFlags& change) {
      return Batches(data_.train.corpus(), change.applied_to(options_).batches, options_.seed).size();
    };
    int batches = data_.train.size();
    const SpeedUpFlags uneven{{{"uneven_batches", "true"}}, Lever::batches, Effect::model};
    if (batches_under(uneven) <= kFewerBatches * batches) changes_.push_back(uneven);
    for (const int factor : {2, 4}) {
      const BatchOptions& now = options_.batches;
      const auto times = [&](int limit) {
        return std::to_string(std::min<std::int64_t>(std::int64_t{factor} * limit, 1'000'000'000));
      };
      SpeedUpFlags change{{{"max_batch_size", times(now.max_batch_size)}}, Lever::batches, Effect::model};
      if (now.max_tokens > 0) change.flags.emplace_back("max_tokens", times(now.max_tokens));
      const int fewer = batches_under(change);
      if (fewer > kFewerBatches * batches) continue;
      batches = fewer;
      changes_.push_back(std::move(change));
    }
  }

  // Fewer words than these cost perplexity: see docs/reference/quality.md.
  void add_sampled_softmax() {
    constexpr int kUsualSample = 4096;
    constexpr int kSmallestSample = 512;
    const int sample = std::min(kUsualSample, data_.vocabularies.target.size() / 4 / kSmallestSample * kSmallestSample);
    if (sample == 0 || (options_.sampled_softmax > 0 && options_.sampled_softmax <= sample)) return;
    changes_.push_back({{{"sampled_softmax", std::to_string(sample)}}, Lever::softmax, Effect::model});
  }

  // The sparse sums cost about what the dense GEMMs do for a thousand words.
  void add_sparse_gradient() {
    constexpr int kFewestWords = 1024;
    if (!device_.traits().sparse_gradient || options_.sparse_gradient ||
        data_.vocabularies.target.size() < kFewestWords)
      return;
    changes_.push_back({{{"sparse_gradient", "true"}}, Lever::softmax, Effect::rounding});
  }

  const TrainOptions& options_;
  const DeviceOptions& device_;
  const TrainingData& data_;
  const kernels::DeviceFacts& facts_;
  bool chose_precision_;
  std::vector<SpeedUpFlags> changes_;
};

}  // namespace

std::string SpeedUpFlags::text() const {
  std::string line;
  for (const auto& [name, value] : flags)
    line += fmt::format("{}-{} {}", line.empty() ? "" : " ", name, value.empty() ? "''" : value);
  return line;
}

// The flags go through the options' own table, so what is timed is what those flags would give.
TrainOptions SpeedUpFlags::applied_to(const TrainOptions& options) const {
  TrainOptions changed;
  OptionTable table;
  declare(table, changed);
  changed = options;
  for (const auto& [name, value] : flags) {
    table.give(name, {value});
    if (name == "gpuid") changed.device.gpuid = changed.parallel.gpuids.at(0);
  }
  changed.device.fallback_to_cpu = false;
  choose_training_precision(changed.device, changed.model.rnn_size);
  return changed;
}

std::vector<SpeedUpFlags> speed_ups_for(const TrainOptions& options, const TrainingData& data,
                                        const kernels::DeviceFacts& facts, bool chose_precision, Log& log) {
  std::vector<DeviceOptions> gpus;
  try {
    gpus = find_gpus();
  } catch (const Error& error) {
    log.info("No GPU is timed: {}. nmt-profile predict estimates one from a record", error.what());
  }
  return SpeedUpLister(options, data, facts, chose_precision).all(gpus);
}

SpeedUpFlags combine(const std::vector<SpeedUpFlags>& changes, const TrainOptions& options) {
  const auto arithmetic = std::ranges::find(changes, Lever::arithmetic, &SpeedUpFlags::lever);
  std::set<Lever> taken;
  if (arithmetic != changes.end() && !arithmetic->applied_to(options).device.traits().uses_threads)
    taken.insert(Lever::threads);
  SpeedUpFlags all{.lever = Lever::several};
  for (const SpeedUpFlags& change : changes) {
    if (!taken.insert(change.lever).second) continue;
    all.flags.insert(all.flags.end(), change.flags.begin(), change.flags.end());
    all.effect = std::max(all.effect, change.effect);
  }
  return all;
}

}  // namespace nmt
