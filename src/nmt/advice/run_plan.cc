#include "nmt/advice/run_plan.h"

#include <array>
#include <map>

#include "nmt/advice/projection.h"
#include "nmt/base/memory_limit.h"
#include "nmt/base/numbers.h"
#include "nmt/base/system.h"

namespace nmt {
namespace {

constexpr std::array kModules{Stage::encoder, Stage::decoder, Stage::generator};

const char* module_name(Stage module) {
  return module == Stage::encoder ? "encoder" : module == Stage::decoder ? "decoder" : "generator";
}

double bytes_of(Matrix matrix) {
  return static_cast<double>(matrix.rows) * static_cast<double>(matrix.pitch) * matrix.element_bytes;
}

}  // namespace

RunPlan::RunPlan(const TrainOptions& options, const TrainingData& data, kernels::Planner& planner)
    : options_(options),
      on_gpu_(options.device.gpuid > 0),
      data_(data),
      planner_(planner),
      model_(planner, options.model, data.vocabularies),
      learner_(options, data, model_, alone_, &profiler_) {
  if (data.valid) validator_.emplace(options, *data.valid, learner_, nullptr);
}

double RunPlan::header_bytes() const {
  constexpr double kOptionsBytes = 2000;
  constexpr double kBytesPerTensor = 100;
  const auto tensors = static_cast<double>(model_.parameters().all.size() + learner_.stored().size());
  return kOptionsBytes + kBytesPerTensor * tensors + vocabulary_header_bytes(model_.vocabularies());
}

void RunPlan::check_header() const {
  if (header_bytes() <= kMaxHeaderBytes) return;
  throw Error(
      "the vocabularies would take {} in a checkpoint's header, where safetensors allows {}. Lower "
      "-src_vocab_size or -tgt_vocab_size",
      with_prefix(header_bytes(), "B"), with_prefix(kMaxHeaderBytes, "B"));
}

double RunPlan::checkpoint_bytes() const {
  // A stored matrix that has a parameter's name takes that parameter's place.
  std::map<std::string, std::size_t> sizes;
  for (const Parameter& parameter : model_.parameters().all) sizes[parameter.name] = parameter.size();
  for (const StoredMatrix& extra : learner_.stored()) sizes[extra.name] = extra.matrix.size();
  double bytes = header_bytes();
  for (const auto& [name, size] : sizes) bytes += static_cast<double>(size * sizeof(float));
  return bytes;
}

// A save holds the header as fields and as text, which is copied once as it grows. Tensors pass in small slices.
double RunPlan::host_bytes() const {
  constexpr double kHeaderCopies = 3;
  return kHeaderCopies * header_bytes() + (on_gpu_ ? 0 : device_bytes());
}

MemoryTree RunPlan::memory() const {
  MemoryTree tree;
  const auto add_parameters = [&](std::string_view kind, const std::function<double(const Parameter&)>& bytes) {
    for (const Parameter& parameter : model_.parameters().all)
      add_memory(tree, kind, module_name(parameter.stage), bytes(parameter));
  };
  const int copies = moment_count(options_.optim) + (options_.average_decay > 0 ? 1 : 0);
  add_parameters("weights", [](const Parameter& one) { return bytes_of(one.value()); });
  add_parameters("gradients", [](const Parameter& one) { return bytes_of(one.gradient); });
  add_parameters("optimizer", [&](const Parameter& one) { return one.frozen() ? 0 : copies * bytes_of(one.value()); });
  add_parameters("packed copies", [](const Parameter& one) { return static_cast<double>(one.weight.packed_bytes()); });
  for (const Stage module : kModules)
    add_memory(tree, "activations", module_name(module), static_cast<double>(learner_.network().bytes(module)));
  add_memory(tree, "logits", "generator", static_cast<double>(planner_.logit_bytes()));
  add_memory(tree, "other buffers", "", device_bytes() - total_bytes(tree));
  if (!on_gpu_)
    add_memory(tree, "program and corpus", "", static_cast<double>(resident_bytes()) + host_bytes() - device_bytes());
  return tree;
}

profiler::Node RunPlan::count_work() {
  constexpr int kMaxBatches = 2000;
  const std::vector<Stratum> strata = stratify(data_.train, kMaxBatches);
  std::vector<profiler::Node> counted;
  for (const Stratum& stratum : strata) {
    {
      const profiler::Scope scope(&profiler_, "train");
      learner_.update(stratum.batch, 0, 0);
    }
    counted.push_back(profiler_.tree().children[0]);
    profiler_.reset();
  }
  return extrapolate(strata, counted).main();
}

void log_plan(RunPlan& plan, const TrainingData& data, bool on_gpu, Log& log) {
  const TokenCounts tokens = data.train.epoch_tokens(1);
  log.info("Tokens in an epoch: source {}, target {}", with_commas(tokens.source), with_commas(tokens.target));
  log.info("Parameters: {}", with_commas(plan.parameters()));

  const profiler::Node train = plan.count_work();
  std::string parts;
  for (const char* path : {"encoder", "decoder", "decoder.bwd.generator"}) {
    parts +=
        fmt::format("{}{} {}", parts.empty() ? "" : ", ", path, with_prefix(train.find(path)->work.operations, "FLOP"));
  }
  log.info("Operations in an epoch: {} ({})", with_prefix(train.work.operations, "FLOP"), parts);

  const double on_host = peak_after_taking(plan.host_bytes());
  if (on_gpu) {
    log.info("Memory for {}: about {} on the device and {} on the host, without what NVIDIA's libraries take",
             plan.device(), with_prefix(plan.device_bytes(), "B"), with_prefix(on_host, "B"));
  } else {
    log.info("Memory for {}: about {} on the host", plan.device(), with_prefix(on_host, "B"));
  }
  for (const std::string& line : memory_table(plan.memory())) log.info("  {}", line);
  log.info("Each checkpoint: about {}", with_prefix(plan.checkpoint_bytes(), "B"));
}

}  // namespace nmt
