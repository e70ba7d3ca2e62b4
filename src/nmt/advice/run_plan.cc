#include "nmt/advice/run_plan.h"

#include <array>
#include <functional>
#include <map>
#include <numeric>

#include "nmt/advice/rehearsal.h"
#include "nmt/base/memory_limit.h"
#include "nmt/base/numbers.h"
#include "nmt/base/system.h"

namespace nmt {
namespace {

constexpr std::array kModules{Stage::encoder, Stage::decoder, Stage::generator};

const char* module_name(Stage module) {
  return module == Stage::encoder ? "encoder" : module == Stage::decoder ? "decoder" : "generator";
}

// Stands for the last of several ranks, which has the most words of a split model.
class LastRank final : public Ranks {
 public:
  explicit LastRank(int ranks) : size_(ranks) {}
  [[nodiscard]] int rank() const override { return size_ - 1; }
  [[nodiscard]] int size() const override { return size_; }

 private:
  int size_;
};

// A split generator has the outputs of all ranks on the host: as MPI receives them, as messages, and as values.
double exchange_bytes(const TrainOptions& options, const Batches& batches) {
  constexpr double kCopies = 4;
  std::int64_t tokens = 0;
  for (int i = 0; i < batches.size() && options.splits(); ++i)
    tokens = std::max(tokens, batches.batch_tokens(i).target);
  return kCopies * static_cast<double>(tokens) * options.batches.ranks * options.model.rnn_size * sizeof(float);
}

double bytes_of(Matrix matrix) {
  return static_cast<double>(matrix.rows) * static_cast<double>(matrix.pitch) * matrix.element_bytes;
}

double header_bytes_of(const Learner& learner) {
  constexpr double kOptionsBytes = 2000;
  constexpr double kBytesPerTensor = 100;
  const auto tensors = static_cast<double>(learner.model().parameters().all.size() + learner.stored().size());
  return kOptionsBytes + kBytesPerTensor * tensors + vocabulary_header_bytes(learner.model().vocabularies());
}

double tensor_bytes_of(const Learner& learner) {
  // A stored matrix that has a parameter's name takes that parameter's place.
  std::map<std::string, std::size_t> sizes;
  for (const Parameter& parameter : learner.model().parameters().all) sizes[parameter.name] = parameter.size();
  for (const StoredMatrix& extra : learner.stored())
    sizes[extra.name] = std::reduce(extra.shape.begin(), extra.shape.end(), std::int64_t{1}, std::multiplies{});
  double bytes = 0;
  for (const auto& [name, size] : sizes) bytes += static_cast<double>(size * sizeof(float));
  return bytes;
}

MemoryTree device_memory_of(const Learner& learner, const TrainOptions& options, const kernels::Planner& planner) {
  MemoryTree tree;
  const auto add_parameters = [&](std::string_view kind, const std::function<double(const Parameter&)>& bytes) {
    for (const Parameter& parameter : learner.model().parameters().all)
      add_memory(tree, kind, module_name(parameter.stage), bytes(parameter));
  };
  const int copies = moment_count(options.optim) + (options.average_decay > 0 ? 1 : 0);
  add_parameters("weights", [](const Parameter& one) { return bytes_of(one.value()); });
  add_parameters("gradients", [](const Parameter& one) { return bytes_of(one.gradient); });
  add_parameters("optimizer", [&](const Parameter& one) { return one.frozen() ? 0 : copies * bytes_of(one.value()); });
  add_parameters("packed copies", [](const Parameter& one) { return static_cast<double>(one.weight.packed_bytes()); });
  for (const Stage module : kModules)
    add_memory(tree, "activations", module_name(module), static_cast<double>(learner.network().bytes(module)));
  add_memory(tree, "logits", "generator", static_cast<double>(planner.logit_bytes()));
  add_memory(tree, "other buffers", "", static_cast<double>(planner.planned_bytes()) - total_bytes(tree));
  return tree;
}

}  // namespace

RunPlan plan_run(const TrainOptions& options, const TrainingData& data) {
  std::unique_ptr<kernels::Planner> opened = open_planner(options.device);
  const kernels::Planner& planner = *opened;
  LastRank last(options.batches.ranks);
  Rehearsal rehearsal(options, data, std::move(opened), options.splits() ? &last : nullptr);
  RunPlan plan{.device = planner.description(),
               .has_own_memory = options.device.traits().has_own_memory,
               .parameters = rehearsal.model().parameters().all.count(),
               .device_bytes = static_cast<double>(planner.planned_bytes()),
               .header_bytes = header_bytes_of(rehearsal.learner()),
               .memory = device_memory_of(rehearsal.learner(), options, planner)};
  plan.checkpoint_bytes = plan.header_bytes + tensor_bytes_of(rehearsal.learner());
  // A save holds the header as fields and as text, which is copied once as it grows. Tensors pass in small slices.
  const double passing_bytes = 3 * plan.header_bytes + exchange_bytes(options, data.train);
  plan.host_bytes = passing_bytes + (plan.has_own_memory ? 0 : plan.device_bytes);
  if (!plan.has_own_memory)
    add_memory(plan.memory, "program and corpus", "", static_cast<double>(resident_bytes()) + passing_bytes);
  return plan;
}

void RunPlan::check_header() const {
  if (header_bytes <= kMaxHeaderBytes) return;
  throw Error(
      "the vocabularies would take {} in a checkpoint's header, where safetensors allows {}. Lower "
      "-src_vocab_size or -tgt_vocab_size",
      with_prefix(header_bytes, "B"), with_prefix(kMaxHeaderBytes, "B"));
}

void log_plan(const RunPlan& plan, const profiler::Node& train, TokenCounts tokens, Log& log) {
  log.info("Tokens in an epoch: source {}, target {}", with_commas(tokens.source), with_commas(tokens.target));
  log.info("Parameters: {}", with_commas(plan.parameters));

  std::string parts;
  for (const char* path : {"encoder", "decoder", "decoder.bwd.generator"}) {
    parts +=
        fmt::format("{}{} {}", parts.empty() ? "" : ", ", path, with_prefix(train.find(path)->work.operations, "FLOP"));
  }
  log.info("Operations in an epoch: {} ({})", with_prefix(train.work.operations, "FLOP"), parts);

  const double on_host = peak_after_taking(plan.host_bytes);
  if (plan.has_own_memory) {
    log.info("Memory for {}: about {} on the device and {} on the host, without what the driver and its libraries take",
             plan.device, with_prefix(plan.device_bytes, "B"), with_prefix(on_host, "B"));
  } else {
    log.info("Memory for {}: about {} on the host", plan.device, with_prefix(on_host, "B"));
  }
  for (const std::string& line : memory_table(plan.memory)) log.info("  {}", line);
  log.info("Each checkpoint: about {}", with_prefix(plan.checkpoint_bytes, "B"));
}

}  // namespace nmt
