#include "nmt/train/training_run.h"

#include "kernels/host_memory.h"
#include "nmt/errors.h"
#include "nmt/memory_limit.h"
#include "nmt/train/projection.h"
#include "nmt/train/run_claim.h"
#include "nmt/train/run_plan.h"
#include "nmt/train/trainer.h"
#include "nmt/train/word_vectors.h"

namespace nmt {
namespace {

std::unique_ptr<Model> make_model(const TrainOptions& options, const Checkpoint* start,
                                  const Vocabularies& vocabularies, kernels::Backend& backend, Log& log) {
  auto model = std::make_unique<Model>(backend, options.model, vocabularies);
  const Weights& weights = model->weights();
  if (start != nullptr) {
    log.info("Loading {}", start->path());
    start->load_weights(*model);
    return model;
  }
  model->initialize(options.param_init, options.seed);
  if (!options.pre_word_vecs_enc.empty())
    load_word_vectors(options.pre_word_vecs_enc, vocabularies.source, weights.source_embedding->value, backend, log);
  if (!options.pre_word_vecs_dec.empty())
    load_word_vectors(options.pre_word_vecs_dec, vocabularies.target, weights.target_embedding->value, backend, log);
  return model;
}

// Linux grants memory that it does not have, and kills the process that then uses it, so ask first.
void check_memory(const TrainOptions& options, RuntimeOptions runtime, const TrainingData& data,
                  const kernels::Backend& backend, Log& log) {
  if (backend.facts().gpu.empty())
    runtime = {.precision = runtime.gpuid > 0 ? kernels::Precision::fp32 : runtime.precision,
               .threads = runtime.threads,
               .gemm = runtime.gemm};
  const double bytes = RunPlan(options, data, *open_planner(runtime)).device_bytes();
  log.info("Memory: {} planned for the model and its buffers", with_prefix(bytes, "B"));
  if (runtime.gpuid == 0) require_memory(bytes);
}

void dry_run(const TrainOptions& options, const RuntimeOptions& runtime, const Checkpoint* start, Log& log) {
  const std::unique_ptr<kernels::Planner> planner = open_planner(runtime);
  const TrainingData data = read_training_data(options, start != nullptr ? &start->vocabularies() : nullptr, log);
  RunPlan plan(options, data, *planner);
  log_plan(plan, data, *planner, runtime.gpuid > 0, log);
}

}  // namespace

void run_training(const TrainOptions& options, const RuntimeOptions& runtime, const nlohmann::json& stored_options,
                  const Checkpoint* start, Log& log) try {
  if (options.dry_run) return dry_run(options, runtime, start, log);
  const std::unique_ptr<kernels::Backend> backend = open_backend(runtime, log);
  std::optional<RunClaim> claim;
  if (options.saves()) claim.emplace(options);
  check_outputs(options.profiler, options.input_files());
  log.info("Back end: {}", backend->description());

  const TrainingData data = read_training_data(options, start != nullptr ? &start->vocabularies() : nullptr, log);
  check_memory(options, runtime, data, *backend, log);
  ProfilerOptions profiling = options.profiler;
  profiling.logs = profiling.logs || options.profiler_steps > 0;
  Recorder recorder(profiling, "nmt-train", stored_options, *backend, log);
  const std::unique_ptr<Model> model = make_model(options, start, data.vocabularies, *backend, log);
  log.info("Parameters: {}", with_commas(model->weights().count()));
  recorder.describe(*model);

  Learner learner(options, data, *model, recorder.profiler());
  if (!claim) {
    project_epoch(options, data, learner, recorder, log);
    return recorder.finish();
  }
  Trainer trainer(options, stored_options, data, learner, recorder, *claim, log);
  if (start != nullptr && options.continues) {
    if (start->training().is_null()) {
      log.warning("{} holds no training state to -continue. A new run starts from its weights", start->path());
    } else {
      trainer.resume(*start);
    }
  }
  trainer.run();
} catch (const kernels::OutOfMemory& error) {
  throw Error("{}. Lower -max_batch_size, -max_tokens, -rnn_size or the vocabulary sizes", error.what());
}

}  // namespace nmt
