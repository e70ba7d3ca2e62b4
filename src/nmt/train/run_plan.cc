#include "nmt/train/run_plan.h"

#include <map>
#include "nmt/base/numbers.h"
#include "nmt/base/system.h"
#include "nmt/train/projection.h"

namespace nmt {

RunPlan::RunPlan(const TrainOptions& options, const TrainingData& data, kernels::Planner& planner)
    : data_(data),
      planner_(planner),
      model_(planner, options.model, data.vocabularies),
      learner_(options, data, model_, alone_, &profiler_) {}

double RunPlan::checkpoint_bytes() const {
  constexpr double kOptionsBytes = 2000;
  constexpr double kBytesPerTensor = 100;  // A tensor's entry in the header takes this much.
  constexpr double kBytesPerWord = 5;      // A word's comma and escaped quotes take this much.
  // A stored matrix that has a parameter's name takes that parameter's place.
  std::map<std::string, std::size_t> sizes;
  for (const Parameter& parameter : model_.parameters().all) sizes[parameter.name] = parameter.size();
  for (const StoredMatrix& extra : learner_.stored()) sizes[extra.name] = extra.matrix.size();
  double bytes = kOptionsBytes;
  for (const auto& [name, size] : sizes) bytes += kBytesPerTensor + static_cast<double>(size * sizeof(float));
  for (const Segmenter* side : {&model_.vocabularies().source_segmenter, &model_.vocabularies().target_segmenter}) {
    if (side->subwords) bytes += 4.0 / 3 * static_cast<double>(side->subwords->bytes().size());
  }
  for (const Vocabulary* side : {&model_.vocabularies().source, &model_.vocabularies().target}) {
    for (const std::string& word : side->words()) bytes += kBytesPerWord + static_cast<double>(word.size());
  }
  return bytes;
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
  const TokenCounts tokens = data.train.tokens();
  log.info("Tokens in an epoch: source {}, target {}", with_commas(tokens.source), with_commas(tokens.target));
  log.info("Parameters: {}", with_commas(plan.parameters()));

  const profiler::Node train = plan.count_work();
  std::string parts;
  for (const char* path : {"encoder", "decoder", "decoder.bwd.generator"}) {
    parts +=
        fmt::format("{}{} {}", parts.empty() ? "" : ", ", path, with_prefix(train.find(path)->work.operations, "FLOP"));
  }
  log.info("Operations in an epoch: {} ({})", with_prefix(train.work.operations, "FLOP"), parts);

  const auto loaded = static_cast<double>(resident_bytes());
  if (on_gpu) {
    log.info("Memory for {}: about {} on the device and {} on the host, without what NVIDIA's libraries take",
             plan.device(), with_prefix(plan.device_bytes(), "B"), with_prefix(loaded, "B"));
  } else {
    log.info("Memory for {}: about {} on the host", plan.device(), with_prefix(loaded + plan.device_bytes(), "B"));
  }
  log.info("Each checkpoint: about {}", with_prefix(plan.checkpoint_bytes(), "B"));
}

}  // namespace nmt
