#include "nmt/train/training_run.h"

#include "kernels/host_memory.h"
#include "nmt/errors.h"
#include "nmt/train/projection.h"
#include "nmt/train/run_plan.h"
#include "nmt/train/trainer.h"

namespace nmt {
namespace {

// Fills `vocabularies` from the text, unless they come from a checkpoint.
TrainingData read_data(const TrainOptions& options, bool new_vocabularies, Vocabularies& vocabularies, Log& log) {
  Corpus train = new_vocabularies ? Corpus::read_with_new_vocabularies(options.train, options.corpus, vocabularies, log)
                                  : Corpus::read(options.train, options.corpus, vocabularies, log);
  TrainingData data{{std::move(train), options.batches, static_cast<std::uint64_t>(options.seed)}};
  if (!options.valid.source.empty()) {
    data.valid.emplace(Corpus::read(options.valid, options.corpus, vocabularies, log), options.batches, options.seed);
  }
  log.info("Vocabularies: source {}, target {}", with_commas(vocabularies.source.size()),
           with_commas(vocabularies.target.size()));
  log.info("Batches: {} for training, {} for validation", with_commas(data.train.size()),
           with_commas(data.valid ? data.valid->size() : 0));
  return data;
}

void dry_run(const TrainOptions& options, const RuntimeOptions& runtime, const Checkpoint* start, Log& log) {
  const std::unique_ptr<kernels::Planner> planner = open_planner(runtime);
  Vocabularies vocabularies = start != nullptr ? start->vocabularies() : Vocabularies{};
  const TrainingData data = read_data(options, start == nullptr, vocabularies, log);
  RunPlan plan(options, data, vocabularies, *planner);
  log_plan(plan, data, *planner, runtime.gpuid > 0, log);
}

std::unique_ptr<Model> make_model(const TrainOptions& options, const Checkpoint* start, Vocabularies vocabularies,
                                  kernels::Backend& backend, Log& log) {
  if (start != nullptr) {
    log.info("Loading {}", start->path());
    return start->load_model(backend);
  }
  auto model = std::make_unique<Model>(backend, options.model, std::move(vocabularies));
  model->initialize(options.param_init, options.seed);
  return model;
}

}  // namespace

void run_training(const TrainOptions& options, const RuntimeOptions& runtime, const nlohmann::json& stored_options,
                  const Checkpoint* start, Log& log) try {
  if (options.dry_run) return dry_run(options, runtime, start, log);
  const std::unique_ptr<kernels::Backend> backend = open_backend(runtime, log);
  if (options.saves()) check_output("-save_model", options.save_model + "_checkpoint.safetensors");
  check_outputs(options.profiler, {options.train.source, options.train.target, options.valid.source,
                                   options.valid.target, options.train_from});
  log.info("Back end: {}", backend->description());

  Vocabularies vocabularies = start != nullptr ? start->vocabularies() : Vocabularies{};
  const TrainingData data = read_data(options, start == nullptr, vocabularies, log);
  ProfilerOptions profiling = options.profiler;
  profiling.logs = profiling.logs || options.profiler_steps > 0;
  Recorder recorder(profiling, "nmt-train", stored_options, *backend, log);
  const std::unique_ptr<Model> model = make_model(options, start, std::move(vocabularies), *backend, log);
  log.info("Parameters: {}", with_commas(model->weights().count()));
  recorder.describe(*model);

  Learner learner(options, data, *model, recorder.profiler());
  if (options.profiler_steps > 0) {
    project_epoch(options, data, learner, recorder, log);
    return recorder.finish();
  }
  Trainer trainer(options, stored_options, data, learner, recorder, log);
  if (start != nullptr && options.resume) {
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
