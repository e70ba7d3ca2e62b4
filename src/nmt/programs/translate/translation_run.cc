#include "nmt/programs/translate/translation_run.h"

#include "kernels/host_memory.h"
#include "nmt/analysis/findings.h"
#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"
#include "nmt/profile/latencies.h"
#include "nmt/programs/translate/translation_input.h"
#include "nmt/programs/translate/translation_log.h"
#include "nmt/programs/translate/translation_progress.h"
#include "nmt/programs/translate/translation_warnings.h"
#include "nmt/programs/translate/translation_writer.h"

namespace nmt {
namespace {

void count_work(const std::vector<TextTranslation>& translations, EpochProfile& counts) {
  for (const TextTranslation& translation : translations) {
    if (translation.source.ids.empty()) continue;
    ++counts.sentences;
    counts.tokens +=
        {std::ssize(translation.source.ids),
         translation.hypotheses.empty() ? translation.scored_tokens() : std::ssize(translation.best().tokens) + 1};
  }
}

// The lengths of the translations are not known in advance.
BatchShape source_shape(const Batch& batch) {
  BatchShape shape;
  shape.add(source_lengths(batch), std::vector<int>(batch.size()));
  return shape;
}

void report_profile(const EpochProfile& counts, const Latencies& latencies, Recorder& recorder, Log& log) {
  EpochProfile profile = recorder.take();
  profile.batches = counts.batches;
  profile.sentences = counts.sentences;
  profile.tokens = counts.tokens;
  profile.median_latency = latencies.percentile(0.5);
  profile.p95_latency = latencies.percentile(0.95);
  report_with_findings(profile, recorder, log);
  recorder.finish();
  recorder.require_written();
}

}  // namespace

void run_translation(std::unique_ptr<ModelFiles> files, TranslateOptions options, DeviceOptions device,
                     const nlohmann::json& all_options, ProgramLog& sink) try {
  Log log(sink);
  const std::unique_ptr<kernels::Backend> backend = open_backend(device, log);
  const int lanes = backend->traits().concurrency;
  TranslationInput input(options, files->vocabularies(), lanes);
  log.info("Back end: {}", backend->description());
  load_text_tools(options, files->vocabularies(), files->language(0), log);
  load_target_subdict(options, *files, log);
  options.in_turn = lanes == 1 || !options.profiler.trace.empty() || !files->has_room_for_lanes(device, options, log);
  constexpr double kLeastBytesPerParameter = 2;  // Even in int8, a weight has its value and a packed copy.
  Recorder recorder(options.profiler, "nmt-translate", all_options, *backend,
                    kLeastBytesPerParameter * static_cast<double>(files->parameters()), log);
  // Memory is planned for the first lines if they have come. A model must not wait for a pipe before it loads.
  const bool has_come = input.ready();
  InputWindow window = has_come ? input.next_window() : InputWindow{};
  const std::vector<std::unique_ptr<Model>> models = files->load(device, *backend, log, [&](TextTranslator& planned) {
    has_come ? planned.reserve(window.requests, options, window.scored_references())
             : planned.reserve_one_word(options);
  });
  TranslationWarnings warnings(options, input, files->longest_source(), log);
  files.reset();
  recorder.describe(*models[0]);
  TextTranslator translator(models, recorder.profiler());

  // The output is opened once the input has proved readable, so that a mistake does not empty an earlier result.
  if (!has_come) window = input.next_window();
  TranslationWriter writer(options);
  TranslationLog translation_log(options, models[0]->vocabularies(), log);
  TranslationProgress progress(options, sink);

  EpochProfile counts;
  Latencies latencies;
  const BatchHooks hooks{[&](const Batch& batch) { recorder.begin_step(++counts.batches, source_shape(batch)); },
                         [&](const Batch& batch, double seconds) { recorder.add(source_shape(batch), seconds); }};
  (void)recorder.take();
  // Reading is outside the profile, since it may wait for a pipe.
  for (; !window.requests.empty(); window = input.next_window()) {
    const profiler::Stopwatch watch;
    progress.begin_window();
    const profiler::Scope scope(recorder.profiler(), "translate");
    const std::vector<TextTranslation> translations =
        translator.translate(window.requests, options, window.scored_references(), hooks);

    const profiler::Scope writing(recorder.profiler(), "writing");
    warnings.add(window, translations);
    translation_log.add(window, translations);
    writer.write(window, translations);
    count_work(translations, counts);
    latencies.add(watch.seconds(), std::ssize(translations));
    progress.add(translations, watch.seconds());
  }
  writer.finish();
  input.warn_of_faults(log);
  warnings.finish(models[0]->vocabularies());
  progress.finish();
  translation_log.finish();
  report_profile(counts, latencies, recorder, log);
} catch (const kernels::OutOfMemory& error) {
  throw Error("{}. Lower -batch_size or -beam_size, or take a smaller -model", error.what());
}

}  // namespace nmt
