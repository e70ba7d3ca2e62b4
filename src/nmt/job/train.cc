#include "nmt/job/train.h"

#include <filesystem>

#include "kernels/host_memory.h"
#include "nmt/advice/advice.h"
#include "nmt/base/json.h"
#include "nmt/base/numbers.h"
#include "nmt/checkpoint/finished_model.h"
#include "nmt/config/stored_options.h"
#include "nmt/io/output_stream.h"
#include "nmt/job/back_translation.h"
#include "nmt/job/model_run.h"
#include "nmt/job/monolingual_text.h"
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
    if (ranks_.hosts() > 1) {
      for (int rank = 0; const std::string& description : ranks_.all_gather(backend->description(), nullptr))
        log_.info("  {}: {}", ranks_.name_of(rank++), description);
    }

    EncodedCorpus corpus = read_corpus(job_, log_);
    for (const std::filesystem::path& path : stale) std::filesystem::remove(path);
    if (options_.saves() && !options_.monolingual.empty()) {
      if (const std::optional<TrainingResult> stopped = add_monolingual_text(corpus)) return *stopped;
    }
    TrainingResult result = train_first_model(corpus, *backend);
    backend.reset();
    if (claim_ && !options_.monolingual.empty()) std::filesystem::remove(plan_path(options_.save_model));
    bool has_trained = result.ending != TrainingResult::Ending::nothing_to_train;
    for (int member = 1; member < options_.ensemble && goes_on(result); ++member)
      has_trained = train_member(member, corpus, result) || has_trained;
    if (goes_on(result) && options_.saves())
      ranks_.run_on_root([&] { has_trained = finish(corpus, has_trained, result) || has_trained; });
    if (!result.is_complete && has_trained && options_.saves() &&
        (options_.ensemble > 1 || options_.tune_search != SearchTuning::none))
      log_.info("The model is not finished: -resume goes on to the end, which {}",
                options_.ensemble > 1 ? "joins its ensemble" : "tunes its search");
    if (!has_trained) log_.warning("Nothing to train: {}. Change that option to go on", result.reason);
    return result;
  }

 private:
  [[nodiscard]] static bool goes_on(const TrainingResult& result) {
    return result.is_complete && result.stop_code == 0;
  }

  [[nodiscard]] bool is_continued() const { return job_.start && continues_run(*job_.start, options_); }
  // Whether a run that goes on was given another value for the option.
  [[nodiscard]] bool has_changed(const char* option) const {
    const nlohmann::json& now = job_.stored_options.at(option);
    return is_continued() && job_.start->options().value(option, now) != now;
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
    ranks_.run_on_root([&] { write_synthetic_targets(job_, corpus.vocabularies, log_); });
    if (ranks_.sum(claim_ ? static_cast<double>(untranslated_lines(options_)) : 0) > 0) {
      if (claim_ && !is_continued()) {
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
    add_synthetic_pairs(options_, shared_synthetic_files(job_), corpus, log_);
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
    const TrainingJob job = member_job(job_, member, ranks_);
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

  // Puts the members and the search into the file that stands for the run, and returns whether that lacked any.
  bool finish(const EncodedCorpus& corpus, bool has_trained, TrainingResult& result) {
    const std::string_view suffix = result.best_checkpoint.empty() ? kLatestSuffix : kBestSuffix;
    const std::string path = checkpoint_path(options_.save_model, suffix);
    const bool tunes = options_.tune_search != SearchTuning::none;
    const bool has_work = options_.ensemble > 1 || tunes || !job_.origin.empty() || has_changed("ensemble");
    if (!has_work || !std::filesystem::exists(path)) return false;
    const bool lacks_members =
        (options_.ensemble > 1 && has_trained) || Checkpoint(path).members() != options_.ensemble;
    if (lacks_members) {
      Texts others;
      for (int member = 1; member < options_.ensemble; ++member)
        others.push_back(checkpoint_path(member_prefix(options_.save_model, member), suffix));
      set_members(path, others);
      log_.info("Saved {} as an ensemble of {}", path, options_.ensemble);
    }
    if (!corpus.valid) keep_search_of_origin(path);
    if (!tunes || !(has_changed("tune_search") || Checkpoint(path).search().is_null())) return lacks_members;
    tune_search(path, options_, corpus, context_.stop, log_);
    if (context_.stop.stop_code() != 0) interrupt(result, "the tuning of its search");
    return true;
  }

  // Without a validation set, the starting model's search is the best guess.
  void keep_search_of_origin(const std::string& path) {
    if (!std::filesystem::exists(job_.origin)) return;
    if (const nlohmann::json search = Checkpoint(job_.origin).search(); !search.is_null()) set_search(path, search);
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
