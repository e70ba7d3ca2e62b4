#include "nmt/train/train.h"

#include "kernels/host_memory.h"
#include "nmt/base/errors.h"
#include "nmt/base/memory_limit.h"
#include "nmt/base/numbers.h"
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
void check_memory(const TrainOptions& options, const TrainingData& data, Log& log) {
  const double bytes = RunPlan(options, data, *open_planner(options.device)).device_bytes();
  log.info("Memory: {} planned for the model and its buffers", with_prefix(bytes, "B"));
  if (options.device.gpuid == 0) require_memory(bytes);
}

void dry_run(const TrainingJob& job, Log& log) {
  const std::unique_ptr<kernels::Planner> planner = open_planner(job.options.device);
  const TrainingData data = read_training_data(job, log);
  RunPlan plan(job.options, data, *planner);
  log_plan(plan, data, job.options.device.gpuid > 0, log);
}

void adapt_to_rank(TrainOptions& options, Ranks& ranks) {
  place_rank(options.parallel, ranks, options.device);
  options.batches.ranks = ranks.size();
  if (ranks.is_root()) return;
  // The other ranks profile as rank 0 does, but write nothing.
  options.profiler = {.logs = options.profiler.enabled()};
  options.save_vocab.clear();
}

// Hosts without a shared file system can hold different files under the same names.
void check_same_run(const TrainOptions& options, const TrainingData& data, const Checkpoint* start, Ranks& ranks) {
  const auto check = [&](std::string_view what, const std::string& mine) {
    const std::vector<std::string> all = ranks.all_gather(mine, nullptr);
    const auto odd = std::ranges::find_if(all, [&](const std::string& other) { return other != all[0]; });
    if (odd != all.end()) throw Error("ranks 0 and {} differ in their {}", odd - all.begin(), what);
  };
  check("training pairs", data.train.corpus().fingerprint());
  check("validation pairs", data.valid ? data.valid->corpus().fingerprint() : "");
  check("checkpoints to start from", start != nullptr ? start->training().dump() : "");
  check("-seed", std::to_string(options.seed));
  check("kinds of device", options.device.gpuid > 0 ? "GPU" : "CPU");
}

}  // namespace

TrainingResult train(const TrainOptions& options, LogSink& sink, const Observers& observers, StopToken& stop) {
  Ranks alone;
  return train(resolve_options(options), alone, sink, observers, stop);
}

TrainingResult train(TrainingJob job, Ranks& ranks, LogSink& sink, const Observers& observers, StopToken& stop) try {
  Log log(sink);
  TrainOptions& options = job.options;
  adapt_to_rank(options, ranks);
  if (options.dry_run) {
    dry_run(job, log);
    return {};
  }

  const std::unique_ptr<kernels::Backend> backend = open_backend(options.device, log);
  std::optional<RunClaim> claim;
  if (options.saves() && ranks.is_root()) claim.emplace(options);
  check_outputs(options.profiler, options.input_files());
  observers.notify(&TrainingObserver::on_setup);
  log.info("Back end: {}", backend->description());
  if (ranks.size() > 1) {
    log.info("Processes: {}, and {} batches in an update", ranks.size(), ranks.size() * options.batches.accum_count);
  }

  const Checkpoint* start = job.start ? &*job.start : nullptr;
  const TrainingData data = read_training_data(job, log);
  check_same_run(options, data, start, ranks);
  check_memory(options, data, log);

  ProfilerOptions profiling = options.profiler;
  profiling.logs = profiling.logs || options.profiler_steps > 0;
  profiling.monitored = observers.want_running_profile();
  Recorder recorder(profiling, "nmt-train", job.stored_options, *backend, log);
  const std::unique_ptr<Model> model = make_model(options, start, data.vocabularies, *backend, log);
  log.info("Parameters: {}", with_commas(model->parameters().all.count()));
  recorder.describe(*model, ranks.size());
  Learner learner(options, data, *model, ranks, recorder.profiler());
  if (!options.saves()) {
    project_epoch(options, data, learner, recorder, log);
    recorder.finish();
    return {};
  }

  Trainer trainer({job, log, observers, stop}, data, learner, recorder, claim ? &*claim : nullptr);
  if (start != nullptr && options.continues) {
    if (start->training().is_null()) {
      log.warning("{} holds no training state to -continue. A new run starts from its weights", start->path());
    } else {
      trainer.resume(*start);
    }
  }
  return trainer.run();
} catch (const kernels::OutOfMemory& error) {
  throw Error("{}. Lower -max_batch_size, -max_tokens, -rnn_size or the vocabulary sizes", error.what());
}

}  // namespace nmt
