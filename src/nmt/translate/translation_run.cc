#include "nmt/translate/translation_run.h"

#include <algorithm>

#include "kernels/host_memory.h"
#include "nmt/errors.h"
#include "nmt/memory_limit.h"
#include "nmt/profile/latencies.h"
#include "nmt/storage/checkpoint.h"
#include "nmt/translate/ensemble.h"
#include "nmt/translate/translation_input.h"
#include "nmt/translate/translation_writer.h"

namespace nmt {
namespace {

std::vector<std::unique_ptr<Model>> load_models(const std::vector<std::string>& paths, kernels::Backend& backend,
                                                Log& log) {
  const std::deque<Checkpoint> checkpoints(paths.begin(), paths.end());
  for (const Checkpoint& checkpoint : checkpoints) {
    const std::string what = checkpoint.vocabularies().difference(checkpoints[0].vocabularies());
    if (!what.empty())
      throw Error("{} and {} cannot be an ensemble: their {} differ", paths[0], checkpoint.path(), what);
  }
  double bytes = 0;
  for (const Checkpoint& checkpoint : checkpoints) {
    const Vocabularies& words = checkpoint.vocabularies();
    const ModelParameters weights(checkpoint.model_options(), words.source.size(), words.target.size());
    bytes += sizeof(float) * static_cast<double>(weights.all.count());
  }
  if (backend.facts().gpu.empty()) require_memory(bytes);
  std::vector<std::unique_ptr<Model>> models;
  for (const Checkpoint& checkpoint : checkpoints) {
    const Vocabularies& words = models.emplace_back(checkpoint.load_model(backend))->vocabularies();
    log.info("Loaded {}. Vocabularies: source {}, target {}", checkpoint.path(), with_commas(words.source.size()),
             with_commas(words.target.size()));
  }
  return models;
}

// Translates windows of lines, and keeps count for the profile.
class WindowTranslator {
 public:
  WindowTranslator(const TranslateOptions& options, std::vector<Model*> models, Recorder& recorder)
      : options_(options),
        search_(options.search),
        recorder_(recorder),
        backend_(models.at(0)->backend()),
        ensemble_(std::move(models), recorder.profiler()) {
    search_.keeps_attention =
        options.replace_unk || options.output_attention || options.output_alignment || !options.save_attention.empty();
  }

  void translate(std::vector<TranslatedLine>& lines) {
    Batch all;
    for (const TranslatedLine& line : lines) {
      if (!line.source.ids.empty()) all.push_back({line.source.ids, line.reference.ids, line.number});
    }
    const std::vector<Batch> batches = search_batches(all, options_.batch_size);
    reserve(batches);
    for (const Batch& batch : batches) translate_batch(batch, lines);
  }

  [[nodiscard]] const EpochProfile& counts() const { return counts_; }

 private:
  // On a GPU, growing means new memory and new graphs. So there each batch is planned as if its sentences had the usual
  // greatest length, and later windows seldom need more.
  void reserve(const std::vector<Batch>& batches) {
    if (batches.empty()) return;
    Capacity needed;
    for (const Batch& batch : batches) {
      needed.include_search(backend_, source_lengths(batch), search_.beam_size);
      if (!options_.target.empty()) needed.include(backend_, batch);
      if (!backend_.traits().records_sequences) continue;
      needed.include_search(backend_, std::vector<int>(batch.size(), kUsualLength), search_.beam_size);
    }
    ensemble_.reserve(needed, search_.beam_size);
  }

  void translate_batch(const Batch& batch, std::vector<TranslatedLine>& lines) {
    recorder_.begin_step();
    std::vector<std::vector<Hypothesis>> best = ensemble_.translate(batch, search_);
    const std::vector<double> gold = options_.target.empty() ? std::vector<double>() : ensemble_.score(batch);
    ++counts_.batches;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      TranslatedLine& line = lines[batch[i].line - lines[0].number];
      line.hypotheses = std::move(best[i]);
      if (!gold.empty()) line.gold_score = gold[i];
      ++counts_.sentences;
      counts_.tokens +=
          {std::ssize(line.source.ids), line.hypotheses.empty() ? 0 : std::ssize(line.hypotheses[0].words) + 1};
    }
  }

  const TranslateOptions& options_;
  SearchOptions search_;
  Recorder& recorder_;
  const kernels::Backend& backend_;
  Ensemble ensemble_;
  EpochProfile counts_;
};

void report_profile(EpochProfile profile, const Latencies& latencies, Recorder& recorder) {
  EpochProfile taken = recorder.take();
  profile.tree = std::move(taken.tree);
  profile.cpu_seconds = taken.cpu_seconds;
  profile.median_latency = latencies.percentile(0.5);
  profile.p95_latency = latencies.percentile(0.95);
  recorder.report(std::move(profile));
  recorder.finish();
}

}  // namespace

void run_translation(const TranslateOptions& options, const nlohmann::json& all_options, kernels::Backend& backend,
                     Log& log) try {
  TranslationInput input(options, log);
  log.info("Back end: {}", backend.description());
  Recorder recorder(options.profiler, "nmt-translate", all_options, backend, log);
  const std::vector<std::unique_ptr<Model>> models = load_models(options.models, backend, log);
  const Vocabularies& vocabularies = models[0]->vocabularies();
  recorder.describe(*models[0]);

  // The output is opened once the input has proved readable, so that a mistake does not empty an earlier result.
  const int window = options.batch_size * options.sort_window;
  std::vector<TranslatedLine> lines = input.next_lines(window, vocabularies);
  TranslationWriter writer(options, vocabularies, log);
  std::vector<Model*> ensemble;
  for (const auto& model : models) ensemble.push_back(model.get());
  WindowTranslator translator(options, ensemble, recorder);
  Latencies latencies;
  (void)recorder.take();
  // Reading is outside the profile, since it may wait for a pipe.
  for (; !lines.empty(); lines = input.next_lines(window, vocabularies)) {
    const profiler::Stopwatch watch;
    const profiler::Scope scope(recorder.profiler(), "translate");
    translator.translate(lines);
    const profiler::Scope writing(recorder.profiler(), "writing");
    writer.write(lines);
    latencies.add(watch.seconds(), std::ssize(lines));
  }
  input.warn_of_invalid_lines();
  writer.log_sums();
  report_profile(translator.counts(), latencies, recorder);
} catch (const kernels::OutOfMemory& error) {
  throw Error("{}. Lower -batch_size or -beam_size, or take a smaller -model", error.what());
}

}  // namespace nmt
