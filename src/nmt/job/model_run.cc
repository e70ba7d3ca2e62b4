#include "nmt/job/model_run.h"

#include "kernels/host_memory.h"
#include "nmt/advice/projection.h"
#include "nmt/advice/rehearsal.h"
#include "nmt/advice/run_plan.h"
#include "nmt/advice/timed_strata.h"
#include "nmt/base/log_sinks.h"
#include "nmt/base/memory_limit.h"
#include "nmt/base/numbers.h"
#include "nmt/io/output_checks.h"
#include "nmt/job/rank_checks.h"
#include "nmt/run/checkpoint_names.h"
#include "nmt/train/cluster_facts.h"
#include "nmt/train/resume.h"
#include "nmt/train/unigram_bias.h"
#include "nmt/train/vocabulary_update.h"
#include "nmt/train/word_vectors.h"

namespace nmt {
namespace {

void load_word_vectors(const TrainOptions& options, Model& model, Log& log) {
  const auto load = [&](const std::string& path, const Vocabulary& vocabulary, const Parameter& embedding) {
    if (!path.empty()) load_word_vectors(path, vocabulary, embedding, model.backend(), log);
  };
  load(options.pre_word_vecs_enc, model.vocabularies().source, *model.parameters().encoder.input.words);
  load(options.pre_word_vecs_dec, model.vocabularies().target, *model.parameters().decoder.input.words);
}

std::unique_ptr<Model> make_model(const TrainingJob& job, const TrainingData& data, kernels::Backend& backend,
                                  Ranks& ranks, Log& log) {
  auto model = std::make_unique<Model>(backend, job.options.model, data.vocabularies, kernels::Purpose::training,
                                       job.options.splits() ? &ranks : nullptr);
  if (job.start) {
    log.info("Loading {}", job.start->path());
    job.updates_vocabularies ? load_with_new_vocabularies(*job.start, job.start_member, *model, log)
                             : job.start->load_weights(*model, job.start_member);
  } else {
    model->initialize(job.options.param_init, job.options.seed);
    if (job.options.unigram_bias) set_unigram_bias(*model, data.train);
    load_word_vectors(job.options, *model, log);
  }
  return model;
}

// Linux grants memory that it does not have, and kills the process that then uses it, so ask first.
MemoryTree check_memory(const TrainOptions& options, const TrainingData& data, const kernels::Backend& backend,
                        const Neighbours& neighbours, Log& log) {
  const RunPlan plan = plan_run(options, data);
  if (options.saves()) plan.check_header();
  if (plan.has_own_memory) {
    log.info("Memory: {} planned for the model and its buffers", with_prefix(plan.device_bytes, "B"));
  } else {
    log.info("Memory: {} planned for the model and its buffers, with the corpus and a save",
             with_prefix(peak_after_taking(plan.host_bytes), "B"));
  }
  require_memory(plan.host_bytes + (backend.traits().takes_host_memory ? plan.device_bytes : 0), neighbours, &log);
  return plan.memory;
}

// Every update passes over the memory that belongs to a module.
double streamed_bytes(const MemoryTree& memory) {
  double bytes = 0;
  for (const MemoryNode& kind : memory) bytes += kind.children.empty() ? 0 : kind.bytes;
  return bytes;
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

TrainingResult train_model(const ModelRun& run, const TrainingData& data) {
  const TrainingJob& job = run.context.job;
  const TrainOptions& options = job.options;
  Log& log = run.context.log;
  check_same_data(data, run.ranks);
  const MemoryTree memory = check_memory(options, data, run.backend, neighbours_of(run.ranks), log);

  ProfilerOptions profiling = options.profiler;
  profiling.logs = profiling.logs || options.profiler_steps > 0;
  profiling.monitored = run.context.observers.want_running_profile();
  profiling.overwrites = options.overwrite;
  Recorder recorder(profiling, "nmt-train", job.stored_options, run.backend, streamed_bytes(memory), log);
  const std::unique_ptr<Model> model = make_model(job, data, run.backend, run.ranks, log);
  check_same_weights(*model, run.ranks);
  log.info("Parameters: {}", with_commas(model->parameters().all.count()));
  recorder.describe(*model, run.ranks.size(), memory);
  Learner learner(options, data, *model, run.ranks, recorder.profiler());
  if (profiling.enabled()) {
    recorder.describe_cluster(run.ranks.hosts(),
                              run.ranks.size() > 1 ? std::optional(measure_link(run.ranks)) : std::nullopt,
                              size_exchange(learner, options.sampled_softmax));
  }
  if (!options.saves()) {
    project_epoch(learner, options.profiler_steps, recorder, log);
    recorder.finish();
    recorder.require_written();
    return {};
  }

  if (run.on_expected_time && options.end_epoch > 0)
    run.on_expected_time((options.end_epoch - options.start_epoch + 1) * expected_epoch_seconds(learner));
  Trainer trainer(run.context, data, learner, recorder, run.claim);
  if (job.start) restore_run(job, *job.start, trainer, log);
  return trainer.run();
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

std::unique_ptr<kernels::Backend> reopen_backend(DeviceOptions device) {
  NullSink nowhere;
  Log quiet(nowhere);
  return open_backend(device, quiet);
}

}  // namespace nmt
