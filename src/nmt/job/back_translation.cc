#include "nmt/job/back_translation.h"

#include "nmt/advice/projection.h"
#include "nmt/advice/rehearsal.h"
#include "nmt/base/log_sinks.h"
#include "nmt/base/numbers.h"
#include "nmt/io/sentence_reader.h"
#include "nmt/job/model_run.h"
#include "nmt/job/monolingual_text.h"
#include "nmt/job/stage_jobs.h"
#include "nmt/run/saved_run.h"
#include "nmt/train/search_tuning.h"
#include "nmt/translate/model_names.h"
#include "nmt/translate/translator.h"

namespace nmt {
namespace {

// A synthetic pair takes as long as a real one. The weights are random, since they do not change the work.
double expected_main_seconds(const TrainOptions& options, const EncodedCorpus& corpus, double lines, Ranks& ranks) {
  NullSink nowhere;
  Log quiet(nowhere);
  const TrainingData data = make_batches(options, corpus, quiet);
  Rehearsal rehearsal(options, data, reopen_backend(options.device));
  rehearsal.model().initialize(options.param_init, options.seed);
  const double epochs = options.ensemble * (options.end_epoch - options.start_epoch + 1);
  return epochs * expected_epoch_seconds(rehearsal.learner()) * (1 + lines / corpus.train.size()) / ranks.size();
}

TrainingResult train_reverse(const RunContext& run, const TrainingJob& reverse, const EncodedCorpus& own,
                             Ranks& ranks) {
  const TrainOptions& options = run.job.options;
  double lines = 0;
  for (const std::string& path : options.synthetic_files().target)
    lines += static_cast<double>(whole_lines(path).count);
  const double main_seconds = options.end_epoch > 0 ? expected_main_seconds(options, own, lines, ranks) : 0;

  std::optional<RunClaim> claim;
  if (ranks.is_root()) claim.emplace(reverse, run.log);
  const EncodedCorpus corpus = read_corpus(reverse, run.log);
  const auto tell_time = [&](double whole) {
    const double epoch_seconds = whole / reverse.options.end_epoch;
    const int done = reverse.start ? position_of(*reverse.start).value_or(std::pair(1, 0)).first - 1 : 0;
    const double seconds = std::max(whole - done * epoch_seconds, 0.0);
    // A beam of five costs about as much as four passes of training.
    const double translating =
        4 * epoch_seconds * static_cast<double>(untranslated_lines(options)) / corpus.train.size();
    run.log.info(
        "Expected time: about {} in all, without validation and saving. The reverse model takes {}, and "
        "back-translation {}",
        format_duration(seconds + translating + main_seconds), format_duration(seconds), format_duration(translating));
  };
  const TrainingResult result = train_model({{reverse, run.log, run.observers, run.stop},
                                             ranks,
                                             *reopen_backend(reverse.options.device),
                                             claim ? &*claim : nullptr,
                                             tell_time},
                                            make_batches(reverse.options, corpus, run.log));
  ranks.run_on_root([&] {
    if (result.is_complete && corpus.valid && Checkpoint(result.best_checkpoint).search().is_null())
      tune_search(result.best_checkpoint, reverse.options, corpus, run.stop, run.log);
  });
  return result;
}

// The ranks divide the lines, and each gets all the translations.
std::string translate_together(const Texts& lines, Translator& translator, const PreparedCall& call, Ranks& ranks) {
  std::vector<TextRequest> requests;
  for (std::size_t i = lines.size() * ranks.rank() / ranks.size(); i < lines.size() * (ranks.rank() + 1) / ranks.size();
       ++i)
    requests.push_back({lines[i]});
  std::string mine;
  for (const TextTranslation& translation : translator.translate(std::move(requests), call)) {
    // A line that was copied would teach the model to copy.
    if (!translation.source.ids.empty()) mine += normalise(translation.best().text, TextRules::latest);
    mine += '\n';
  }
  std::string all;
  for (const std::string& part : ranks.all_gather(mine, nullptr)) all += part;
  return all;
}

// Returns whether the file is whole, which it is unless the run must stop.
bool translate_file(const std::string& from, const std::string& to, Translator& translator, const PreparedCall& call,
                    const RunContext& run, Ranks& ranks) {
  constexpr std::size_t kWindowLines = 1000;
  constexpr double kSecondsBetweenReports = 10;
  const WholeLines done = ranks.all_gather_values(whole_lines(to))[0];
  run.log.info("Translating {} back into {}, from line {}", from, to, with_commas(done.count + 1));
  std::optional<File> output;
  if (ranks.is_root()) output.emplace(File::continue_at(to, done.bytes));
  SentenceReader reader(run.job.root_files->exact(from));
  while (reader.line_number() < done.count && reader.next()) {
  }
  profiler::Stopwatch since_report;
  const double minutes = run.job.options.time_limit;
  for (bool has_more = true; has_more;) {
    Texts lines;
    while (lines.size() < kWindowLines && (has_more = reader.next())) lines.push_back(reader.line());
    const std::string translations = translate_together(lines, translator, call, ranks);
    if (output) output->write(translations);
    const bool is_late = minutes > 0 && run.job.age.seconds() >= 60 * minutes;
    if (has_more && ranks.sum(run.stop.stop_code() != 0 || is_late ? 1 : 0) > 0) return false;
    if (since_report.seconds() < kSecondsBetweenReports) continue;
    run.log.info("{} lines so far", with_commas(reader.line_number()));
    since_report = {};
  }
  if (output) output->sync();
  return true;
}

}  // namespace

TrainingResult back_translate(const RunContext& run, const EncodedCorpus& corpus, Ranks& ranks) {
  const TrainingJob reverse = reverse_job(run.job, ranks);
  run.log.info("Training the reverse model, {}", reverse.options.save_model);
  for (const std::string& line : reverse.preset_lines) run.log.info("{}", line);
  TrainingResult result = train_reverse(run, reverse, corpus, ranks);
  if (!result.is_complete || result.stop_code != 0) return result;

  NullSink nowhere;
  Log quiet(nowhere);
  const std::string model = run.job.root_files->exact(ranks.is_root() ? find_model(reverse.options.save_model) : "");
  Translator translator({.models = {model}, .device = reverse.options.device, .precision_is_set = true}, quiet);
  translator.load(translator.prepare({}));
  const CorpusFiles files = run.job.options.synthetic_files();
  for (std::size_t i = 0; i < files.source.size() && result.is_complete; ++i) {
    const PreparedCall call = translator.prepare(
        {.source_language = files.target_languages[i], .target_language = files.source_languages[i]});
    result.is_complete = translate_file(files.target[i], files.source[i], translator, call, run, ranks);
  }
  ranks.barrier();
  return result;
}

}  // namespace nmt
