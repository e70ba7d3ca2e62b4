#include "nmt/job/train.h"

#include <filesystem>

#include "kernels/host_memory.h"
#include "nmt/advice/advice.h"
#include "nmt/base/json.h"
#include "nmt/base/numbers.h"
#include "nmt/checkpoint/finished_model.h"
#include "nmt/io/output_stream.h"
#include "nmt/job/back_translation.h"
#include "nmt/job/model_run.h"
#include "nmt/job/stage_jobs.h"
#include "nmt/run/checkpoint_names.h"
#include "nmt/train/search_tuning.h"

namespace nmt {
namespace {

// Takes a job through its stages: back-translation, each member of its ensemble, and the tuning of its search. Every
// stage finds out from its files what is left of it, so a resumed run simply goes through them all again.
class StagedRun {
 public:
  // The run's own model has the `monitored` observers, and the others those of the context.
  StagedRun(const RunContext& context, const Observers& monitored, Ranks& ranks)
      : context_(context),
        job_(context.job),
        options_(job_.options),
        log_(context.log),
        monitored_(monitored),
        ranks_(ranks) {}

  TrainingResult run() {
    DeviceOptions device = options_.device;
    std::unique_ptr<kernels::Backend> backend = open_backend(device, log_);
    std::vector<std::filesystem::path> stale;
    if (options_.saves() && ranks_.is_root()) {
      claim_.emplace(job_, log_);
      stale = stale_stage_files(job_);
    }
    monitored_.notify(&TrainingObserver::on_setup);
    log_.info("Back end: {}", backend->description());
    if (ranks_.size() > 1)
      log_.info("Processes: {}, and {} batches in an update", ranks_.size(),
                ranks_.size() * options_.batches.accum_count);

    EncodedCorpus corpus = read_corpus(job_, log_);
    for (const std::filesystem::path& path : stale) std::filesystem::remove(path);
    if (options_.saves() && !options_.monolingual.empty()) {
      if (const std::optional<TrainingResult> stopped = add_monolingual_text(corpus)) return *stopped;
    }
    TrainingResult result = train_first_model(corpus, *backend);
    backend.reset();
    bool has_trained = result.ending != TrainingResult::Ending::nothing_to_train;
    for (int member = 1; member < options_.ensemble && goes_on(result); ++member)
      has_trained = train_member(member, corpus, result) || has_trained;
    if (goes_on(result) && claim_ && !result.best_checkpoint.empty())
      has_trained = finish(corpus, has_trained, result) || has_trained;
    if (!has_trained) log_.warning("Nothing to train: {}. Change that option to go on", result.reason);
    return result;
  }

 private:
  [[nodiscard]] static bool goes_on(const TrainingResult& result) {
    return result.is_complete && result.stop_code == 0;
  }

  // Makes the result that of a run that was stopped between two models.
  void interrupt(TrainingResult& result, std::string_view stage) const {
    result.stop_code = context_.stop.stop_code();
    result.is_complete = false;
    result.ending = result.stop_code != 0 ? TrainingResult::Ending::stop_request : TrainingResult::Ending::time_limit;
    log_.info("The run stops in {}. -resume goes on from there", stage);
  }

  // Returns a result if the run has to stop.
  std::optional<TrainingResult> add_monolingual_text(EncodedCorpus& corpus) {
    if (ranks_.sum(claim_ && !has_back_translations(options_) ? 1 : 0) > 0) {
      if (claim_) {
        // A run that is replaced must go now, or -resume would take it for this one.
        write_file(plan_path(options_.save_model), dump_json(job_.stored_options, 1) + '\n');
        claim_->saved(plan_path(options_.save_model));
      }
      TrainingResult result = back_translate(context_, corpus, ranks_);
      if (!goes_on(result)) {
        result.checkpoint = result.best_checkpoint = "";
        result.best_score.reset();
        if (result.stop_code == 0) interrupt(result, "back-translation");
        return result;
      }
      log_.info("Training the model itself, {}", options_.save_model);
    }
    add_synthetic_pairs(options_, corpus, log_);
    return std::nullopt;
  }

  TrainingResult train_first_model(const EncodedCorpus& corpus, kernels::Backend& backend) {
    const TrainingData data = make_batches(options_, corpus, log_);
    ModelRun run{{job_, log_, monitored_, context_.stop}, ranks_, backend, claim_ ? &*claim_ : nullptr};
    if (!job_.preset_lines.empty()) {
      run.on_expected_time = [&](double seconds) {
        log_.info("Expected time: about {} for {} updates{}, without validation and saving",
                  format_duration(options_.ensemble * seconds), with_commas(options_.planned_updates(data.train)),
                  options_.ensemble > 1 ? fmt::format(" of each of {} models", options_.ensemble) : "");
      };
    }
    return train_model(run, data);
  }

  // Returns whether the member had anything left to train. The result takes its ending if it was stopped.
  bool train_member(int member, const EncodedCorpus& corpus, TrainingResult& result) {
    const TrainingJob job = member_job(job_, member);
    log_.info("Training member {} of {}, {}", member + 1, options_.ensemble, job.options.save_model);
    std::optional<RunClaim> claim;
    if (ranks_.is_root()) claim.emplace(job, log_);
    const TrainingResult own = train_model({{job, log_, context_.observers, context_.stop},
                                            ranks_,
                                            *reopen_backend(options_.device),
                                            claim ? &*claim : nullptr},
                                           make_batches(job.options, corpus, log_));
    const bool has_trained = own.ending != TrainingResult::Ending::nothing_to_train;
    if (has_trained) result.ending = own.ending;
    result.is_complete = own.is_complete;
    result.reason = own.reason;
    result.stop_code = own.stop_code;
    return has_trained;
  }

  // Puts the members and the search into the best checkpoint, and returns whether that lacked any.
  bool finish(const EncodedCorpus& corpus, bool has_trained, TrainingResult& result) {
    const std::string& best = result.best_checkpoint;
    if ((options_.ensemble == 1 && options_.tune_search == SearchTuning::none) || !std::filesystem::exists(best))
      return false;
    const bool lacks_members =
        options_.ensemble > 1 && (has_trained || Checkpoint(best).members() != options_.ensemble);
    if (lacks_members) {
      Texts others;
      for (int member = 1; member < options_.ensemble; ++member)
        others.push_back(checkpoint_path(member_prefix(options_.save_model, member), kBestSuffix));
      set_members(best, others);
      log_.info("Saved {} as an ensemble of {}", best, options_.ensemble);
    }
    if (options_.tune_search == SearchTuning::none || !Checkpoint(best).search().is_null()) return lacks_members;
    tune_search(best, options_, corpus, context_.stop, log_);
    if (context_.stop.stop_code() != 0) interrupt(result, "the tuning of its search");
    return true;
  }

  RunContext context_;
  const TrainingJob& job_;
  const TrainOptions& options_;
  Log& log_;
  const Observers& monitored_;
  Ranks& ranks_;
  std::optional<RunClaim> claim_;
};

}  // namespace

TrainingResult train(const PreparedJob& prepared, Ranks& ranks, LogSink& sink, const Observers& observers,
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
  Observers monitored = observers;
  monitored.add(prometheus);
  monitored.add(tensorboard);
  return StagedRun({job, log, observers, stop}, monitored, ranks).run();
} catch (const kernels::OutOfMemory& error) {
  throw Error("{}. Lower -max_batch_size, -max_tokens, -rnn_size or the vocabulary sizes", error.what());
}

}  // namespace nmt
