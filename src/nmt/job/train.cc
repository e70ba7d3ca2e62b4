#include "nmt/job/train.h"

#include "kernels/host_memory.h"
#include "nmt/advice/advice.h"
#include "nmt/advice/projection.h"
#include "nmt/advice/rehearsal.h"
#include "nmt/advice/run_plan.h"
#include "nmt/advice/timed_strata.h"
#include "nmt/base/errors.h"
#include "nmt/base/memory_limit.h"
#include "nmt/base/numbers.h"
#include "nmt/io/output_checks.h"
#include "nmt/job/rank_checks.h"
#include "nmt/run/checkpoint_names.h"
#include "nmt/train/resume.h"
#include "nmt/train/run_claim.h"
#include "nmt/train/trainer.h"
#include "nmt/train/unigram_bias.h"
#include "nmt/train/vocabulary_update.h"
#include "nmt/train/word_vectors.h"

namespace nmt {
namespace {

void load_word_vectors(const TrainOptions& options, Model& model, Log& log) {
  const auto load = [&](const std::string& path, const Vocabulary& vocabulary, const Parameter& embedding) {
    if (!path.empty()) load_word_vectors(path, vocabulary, embedding.weight, model.backend(), log);
  };
  load(options.pre_word_vecs_enc, model.vocabularies().source, *model.parameters().encoder.input.words);
  load(options.pre_word_vecs_dec, model.vocabularies().target, *model.parameters().decoder.input.words);
}

std::unique_ptr<Model> make_model(const TrainingJob& job, const TrainingData& data, kernels::Backend& backend,
                                  Log& log) {
  auto model = std::make_unique<Model>(backend, job.options.model, data.vocabularies);
  if (job.start) {
    log.info("Loading {}", job.start->path());
    job.updates_vocabularies ? load_with_new_vocabularies(*job.start, *model, log) : job.start->load_weights(*model);
  } else {
    model->initialize(job.options.param_init, job.options.seed);
    if (job.options.unigram_bias) set_unigram_bias(*model, data.train);
    load_word_vectors(job.options, *model, log);
  }
  return model;
}

// Linux grants memory that it does not have, and kills the process that then uses it, so ask first.
MemoryTree check_memory(const TrainOptions& options, const TrainingData& data, const Neighbours& neighbours, Log& log) {
  const RunPlan plan = plan_run(options, data);
  if (options.saves()) plan.check_header();
  if (plan.on_gpu) {
    log.info("Memory: {} planned for the model and its buffers", with_prefix(plan.device_bytes, "B"));
  } else {
    log.info("Memory: {} planned for the model and its buffers, with the corpus and a save",
             with_prefix(peak_after_taking(plan.host_bytes), "B"));
  }
  require_memory(plan.host_bytes, neighbours, &log);
  return plan.memory;
}

// Every update passes over the memory that belongs to a module.
double streamed_bytes(const MemoryTree& memory) {
  double bytes = 0;
  for (const MemoryNode& kind : memory) bytes += kind.children.empty() ? 0 : kind.bytes;
  return bytes;
}

// A fault of the options or the files is an error, as in a real run. What depends on the machine and the moment is a
// warning, since a plan is often made elsewhere, or beside a run that is under way.
void dry_run(const TrainingJob& job, Ranks& ranks, Log& log) {
  const TrainOptions& options = job.options;
  const auto warn_of_refusal = [&](std::string_view reason) { log.warning("A real run would be refused: {}", reason); };
  if (!options.save_model.empty() && ranks.is_root()) {
    check_writable("-save_model", options.save_model + std::string(kLockSuffix));
    if (const PrefixContents found(job); !found.refusal.empty()) warn_of_refusal(found.refusal);
  }
  const TrainingData data = read_training_data(job, log);
  if (job.start && options.continues && !job.start->training().is_null())
    (void)resumed_state(*job.start, options, data, log);
  const RunPlan plan = plan_run(options, data);
  plan.check_header();
  {
    // The planner holds address space, which counts against ulimit -v.
    constexpr int kMaxCountedBatches = 2000;
    Rehearsal rehearsal(options, data, open_planner(options.device));
    if (!job.start) load_word_vectors(options, rehearsal.model(), log);
    log_plan(plan, time_strata(rehearsal.learner(), kMaxCountedBatches).main(), data.train.epoch_tokens(1), log);
  }
  try {
    require_memory(plan.host_bytes, neighbours_of(ranks), &log);
  } catch (const kernels::OutOfMemory& error) {
    warn_of_refusal(error.what());
  }
}

void restore_run(const TrainingJob& job, const Checkpoint& start, Trainer& trainer, Log& log) {
  if (start.training().is_null()) {
    if (job.options.continues)
      log.warning("{} holds no training state to -continue. A new run starts from its weights", start.path());
  } else if (job.options.continues) {
    trainer.resume(start);
    if (job.recovers) trainer.restore_missing_files();
  } else {
    trainer.inherit_best_score(start);
  }
}

}  // namespace

TrainingResult train(const PreparedJob& prepared, Ranks& ranks, LogSink& sink, Observers observers,
                     StopToken& stop) try {
  Log log(sink);
  const TrainingJob& job = prepared.training;
  const TrainOptions& options = job.options;
  log.info("{}", job.defaults_line);
  log.warnings(job.warnings);
  for (const std::string& line : job.preset_lines) log.info("{}", line);
  if (job.chose_precision) log.info("-precision auto chose {}", name_of(options.device.precision));
  check_writable(options.profiler);
  if (options.dry_run) {
    dry_run(job, ranks, log);
    return {};
  }
  if (options.advise) {
    advise(job, log);
    return {};
  }

  PrometheusObserver prometheus(prepared.monitoring, sink);
  TensorBoardObserver tensorboard(prepared.monitoring, sink);
  observers.add(prometheus);
  observers.add(tensorboard);
  DeviceOptions device = options.device;
  const std::unique_ptr<kernels::Backend> backend = open_backend(device, log);
  std::optional<RunClaim> claim;
  if (options.saves() && ranks.is_root()) claim.emplace(job, log);
  observers.notify(&TrainingObserver::on_setup);
  log.info("Back end: {}", backend->description());
  if (ranks.size() > 1) {
    log.info("Processes: {}, and {} batches in an update", ranks.size(), ranks.size() * options.batches.accum_count);
  }

  const TrainingData data = read_training_data(job, log);
  check_same_data(data, ranks);
  const MemoryTree memory = check_memory(options, data, neighbours_of(ranks), log);

  ProfilerOptions profiling = options.profiler;
  profiling.logs = profiling.logs || options.profiler_steps > 0;
  profiling.monitored = observers.want_running_profile();
  profiling.overwrites = options.overwrite;
  Recorder recorder(profiling, "nmt-train", job.stored_options, *backend, streamed_bytes(memory), log);
  const std::unique_ptr<Model> model = make_model(job, data, *backend, log);
  check_same_weights(*model, ranks);
  log.info("Parameters: {}", with_commas(model->parameters().all.count()));
  recorder.describe(*model, ranks.size(), memory);
  Learner learner(options, data, *model, ranks, recorder.profiler());
  if (!options.saves()) {
    project_epoch(learner, options.profiler_steps, recorder, log);
    recorder.finish();
    recorder.require_written();
    return {};
  }

  if (!job.preset_lines.empty() && options.end_epoch > 0) {
    const int epochs = options.end_epoch - options.start_epoch + 1;
    log.info("Expected time: about {} for {} updates, without validation and saving",
             format_duration(epochs * expected_epoch_seconds(learner)),
             with_commas(options.planned_updates(data.train)));
  }
  Trainer trainer({job, log, observers, stop}, data, learner, recorder, claim ? &*claim : nullptr);
  if (job.start) restore_run(job, *job.start, trainer, log);
  return trainer.run();
} catch (const kernels::OutOfMemory& error) {
  throw Error("{}. Lower -max_batch_size, -max_tokens, -rnn_size or the vocabulary sizes", error.what());
}

}  // namespace nmt
