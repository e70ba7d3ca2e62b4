#include "nmt/programs/translate/translation_run.h"

#include "nmt/analysis/findings.h"
#include "nmt/profile/latencies.h"
#include "nmt/programs/translate/translation_input.h"
#include "nmt/programs/translate/translation_log.h"
#include "nmt/programs/translate/translation_progress.h"
#include "nmt/programs/translate/translation_warnings.h"
#include "nmt/programs/translate/translation_writer.h"
#include "nmt/programs/translate/xliff_run.h"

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

void run_translation(Translator& translator, const TranslateOptions& options, const nlohmann::json& all_options,
                     ProgramLog& sink) {
  Log log(sink);
  const auto xliff = options.input_format == LineFormat::xliff ? std::make_unique<XliffRun>(options.source) : nullptr;
  const PreparedCall call = translator.prepare(xliff ? xliff->fit(options.call, translator.languages()) : options.call);
  translator.require_target(call);
  TranslationInput input(options, translator, call, xliff ? &xliff->file() : nullptr);
  constexpr double kLeastBytesPerParameter = 2;  // Even in int8, a weight has its value and a packed copy.
  Recorder recorder(options.profiler, "nmt-translate", all_options, translator.backend(),
                    kLeastBytesPerParameter * static_cast<double>(translator.parameters()), log);
  // Memory is planned for the first lines if they have come. A model must not wait for a pipe before it loads.
  const bool input_is_ready = input.ready();
  InputWindow window = input_is_ready ? input.next_window() : InputWindow{};
  translator.load(call, {.first_requests = window.requests, .first_references = window.scored_references()},
                  recorder.profiler());
  recorder.describe(translator.model());

  TranslationWriter writer(options);
  if (!input_is_ready) window = input.next_window();
  TranslationWarnings warnings(options, call, input, log);
  TranslationLog translation_log(options, OutputForm(translator.vocabularies(), call), log);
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
        translator.translate(window.requests, call, window.scored_references(), hooks);

    const profiler::Scope writing(recorder.profiler(), "writing");
    warnings.add(window, translations);
    translation_log.add(window, translations);
    xliff ? xliff->add(translations) : writer.write(window, translations);
    count_work(translations, counts);
    latencies.add(watch.seconds(), std::ssize(translations));
    progress.add(translations, watch.seconds());
  }
  if (xliff) writer.write(xliff->result(log));
  if (!warnings.all_lines_failed()) writer.finish();
  input.warn_of_faults(log);
  warnings.finish(translator.vocabularies());
  progress.finish();
  translation_log.finish();
  report_profile(counts, latencies, recorder, log);
  warnings.require_no_failed_line();
}

}  // namespace nmt
