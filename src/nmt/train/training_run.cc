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
  const ModelParameters& weights = model->parameters();
  if (start != nullptr) {
    log.info("Loading {}", start->path());
    start->load_weights(*model);
    return model;
  }
  model->initialize(options.param_init, options.seed);
  if (!options.pre_word_vecs_enc.empty())
    load_word_vectors(options.pre_word_vecs_enc, vocabularies.source, weights.encoder.embedding->weight, backend, log);
  if (!options.pre_word_vecs_dec.empty())
    load_word_vectors(options.pre_word_vecs_dec, vocabularies.target, weights.decoder.embedding->weight, backend, log);
  return model;
}

// Linux grants memory that it does not have, and kills the process that then uses it, so ask first.
void check_memory(const TrainOptions& options, const RuntimeOptions& runtime, const TrainingData& data, Log& log) {
  const double bytes = RunPlan(options, data, *open_planner(runtime)).device_bytes();
  log.info("Memory: {} planned for the model and its buffers", with_prefix(bytes, "B"));
  if (runtime.gpuid == 0) require_memory(bytes);
}

void dry_run(const TrainOptions& options, const RuntimeOptions& runtime, RunInputs inputs, Log& log) {
  const std::unique_ptr<kernels::Planner> planner = open_planner(runtime);
  const TrainingData data = read_training_data(options, inputs, log);
  RunPlan plan(options, data, *planner);
  log_plan(plan, data, runtime.gpuid > 0, log);
}

// The other ranks profile as rank 0 does, but write nothing.
void leave_outputs_to_first_rank(TrainOptions& options) {
  options.profiler = {.logs = options.profiler.enabled()};
  options.monitor = {};
  options.save_vocab.clear();
}

// Hosts without a shared file system can hold different files under the same names.
void check_same_run(const TrainOptions& options, const RuntimeOptions& runtime, const TrainingData& data,
                    const Checkpoint* start, Ranks& ranks) {
  const auto check = [&](std::string_view what, const std::string& mine) {
    const std::vector<std::string> all = ranks.all_gather(mine, nullptr);
    const auto odd = std::ranges::find_if(all, [&](const std::string& other) { return other != all[0]; });
    if (odd != all.end()) throw Error("ranks 0 and {} differ in their {}", odd - all.begin(), what);
  };
  check("training pairs", data.train.corpus().fingerprint());
  check("validation pairs", data.valid ? data.valid->corpus().fingerprint() : "");
  check("checkpoints to start from", start != nullptr ? start->training().dump() : "");
  check("-seed", std::to_string(options.seed));
  check("kinds of device", runtime.gpuid > 0 ? "GPU" : "CPU");
}

}  // namespace

void run_training(TrainOptions options, RuntimeOptions runtime, const nlohmann::json& stored_options, RunInputs inputs,
                  Ranks& ranks, Log& log) try {
  options.batches.ranks = ranks.size();
  if (!ranks.is_root()) leave_outputs_to_first_rank(options);
  if (options.dry_run) return dry_run(options, runtime, inputs, log);
  const Checkpoint* start = inputs.start;
  const std::unique_ptr<kernels::Backend> backend = open_backend(runtime, log);
  std::optional<RunClaim> claim;
  if (options.saves() && ranks.is_root()) claim.emplace(options);
  check_outputs(options.profiler, options.input_files());
  Monitor monitor(options.monitor, log);
  log.info("Back end: {}", backend->description());
  if (ranks.size() > 1)
    log.info("Processes: {}, and {} batches in an update", ranks.size(), ranks.size() * options.batches.accum_count);

  const TrainingData data = read_training_data(options, inputs, log);
  check_same_run(options, runtime, data, start, ranks);
  check_memory(options, runtime, data, log);
  ProfilerOptions profiling = options.profiler;
  profiling.logs = profiling.logs || options.profiler_steps > 0;
  profiling.monitored = monitor.serves();
  Recorder recorder(profiling, "nmt-train", stored_options, *backend, log);
  const std::unique_ptr<Model> model = make_model(options, start, data.vocabularies, *backend, log);
  log.info("Parameters: {}", with_commas(model->parameters().all.count()));
  recorder.describe(*model, ranks.size());

  Learner learner(options, data, *model, ranks, recorder.profiler());
  if (!options.saves()) {
    project_epoch(options, data, learner, recorder, log);
    return recorder.finish();
  }
  Trainer trainer(options, stored_options, data, learner, recorder, monitor, claim ? &*claim : nullptr, log);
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
