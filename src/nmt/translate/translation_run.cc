#include "nmt/translate/translation_run.h"

#include <fmt/ranges.h>

#include <filesystem>

#include "kernels/host_memory.h"
#include "nmt/errors.h"
#include "nmt/profile/latencies.h"
#include "nmt/storage/checkpoint.h"
#include "nmt/text/sentence_reader.h"
#include "nmt/translate/translation_writer.h"
#include "nmt/translate/translator.h"

namespace nmt {
namespace {

// The sentences to translate, with their references if there are any.
class Input {
 public:
  Input(const TranslateOptions& options, Log& log) : source_(options.source), log_(log) {
    if (options.target.empty()) return;
    target_.emplace(options.target);

    // Files can be read twice, so a mismatch is found before any work. In a pipe it shows at the end.
    const auto is_file = [](const std::string& path) {
      return path != "-" && !path.starts_with("/dev/") && std::filesystem::is_regular_file(path);
    };
    if (!is_file(options.source) || !is_file(options.target)) return;
    SentenceReader source(options.source);
    SentenceReader target(options.target);
    while (next_pair(source, target)) {
    }
  }

  // Up to `size` lines, without waiting for more once there is one. Empty at the end.
  std::vector<TranslatedLine> next_batch(int size, const Vocabularies& vocabularies) {
    std::vector<TranslatedLine> lines;
    while (std::ssize(lines) < size && (lines.empty() || source_.ready()) && advance()) {
      TranslatedLine& line =
          lines.emplace_back(TranslatedLine{source_.line_number(), sentence(source_, vocabularies.source)});
      if (target_) line.reference = sentence(*target_, vocabularies.target);
    }
    return lines;
  }

  void warn_of_invalid_lines() const {
    source_.warn_of_invalid_lines(log_);
    if (target_) target_->warn_of_invalid_lines(log_);
  }

 private:
  bool advance() { return target_ ? next_pair(source_, *target_) : source_.next(); }

  [[nodiscard]] Sentence sentence(const SentenceReader& reader, const Vocabulary& vocabulary) const {
    std::span<const std::string_view> tokens = reader.tokens();
    if (tokens.size() > kMaxInputTokens) {
      log_.warning("{}, line {}: {} tokens, cut at the limit of {}", reader.name(), reader.line_number(), tokens.size(),
                   kMaxInputTokens);
      tokens = tokens.first(kMaxInputTokens);
    }
    Sentence result{fmt::format("{}", fmt::join(tokens, " "))};
    for (const std::string_view token : tokens) result.ids.push_back(vocabulary.id(token));
    return result;
  }

  SentenceReader source_;
  std::optional<SentenceReader> target_;
  Log& log_;
};

void count_batch(const std::vector<TranslatedLine>& lines, EpochProfile& profile) {
  ++profile.batches;
  for (const TranslatedLine& line : lines) {
    if (line.source.ids.empty()) continue;
    ++profile.sentences;
    profile.tokens = {profile.tokens.source + std::ssize(line.source.ids),
                      profile.tokens.target + std::ssize(line.best.words) + 1};
  }
}

void translate_lines(Translator& translator, const TranslateOptions& options, std::vector<TranslatedLine>& lines) {
  Batch batch;
  for (const TranslatedLine& line : lines) {
    if (!line.source.ids.empty()) batch.push_back({line.source.ids, line.reference.ids, line.number});
  }
  const std::vector<Hypothesis> best = translator.translate(batch, options.search);
  const std::vector<double> gold = options.target.empty() ? std::vector<double>() : translator.score(batch);
  for (std::size_t i = 0; i < batch.size(); ++i) {
    TranslatedLine& line = lines[batch[i].line - lines[0].number];
    line.best = best[i];
    if (!gold.empty()) line.gold_score = gold[i];
  }
}

}  // namespace

void run_translation(const TranslateOptions& options, const nlohmann::json& all_options, kernels::Backend& backend,
                     Log& log) try {
  Input input(options, log);
  Recorder recorder(options.profiler, "nmt-translate", all_options, backend, log);
  const std::unique_ptr<Model> model = Checkpoint(options.model).load_model(backend);
  const Vocabularies& vocabularies = model->vocabularies();
  log.info("Back end: {}", backend.description());
  log.info("Loaded {}. Vocabularies: source {}, target {}", options.model, with_commas(vocabularies.source.size()),
           with_commas(vocabularies.target.size()));

  // The output is opened once the input has proved readable, so that a mistake does not empty an earlier result.
  std::vector<TranslatedLine> lines = input.next_batch(options.batch_size, vocabularies);
  TranslationWriter writer(options, vocabularies.target, log);
  Translator translator(*model, recorder.profiler());
  recorder.describe(*model);
  (void)recorder.take();
  EpochProfile profile;
  Latencies latencies;
  // Reading is outside the profile, since it may wait for a pipe.
  for (; !lines.empty(); lines = input.next_batch(options.batch_size, vocabularies)) {
    recorder.begin_step();
    const profiler::Stopwatch watch;
    const profiler::Scope scope(recorder.profiler(), "translate");
    translate_lines(translator, options, lines);
    const profiler::Scope writing(recorder.profiler(), "writing");
    writer.write(lines);
    latencies.add(watch.seconds(), std::ssize(lines));
    count_batch(lines, profile);
  }
  input.warn_of_invalid_lines();
  writer.log_averages();

  EpochProfile taken = recorder.take();
  profile.tree = std::move(taken.tree);
  profile.cpu_seconds = taken.cpu_seconds;
  profile.median_latency = latencies.percentile(0.5);
  profile.p95_latency = latencies.percentile(0.95);
  recorder.report(std::move(profile));
  recorder.finish();
} catch (const kernels::OutOfMemory& error) {
  throw Error("{}. Lower -batch_size or -beam_size", error.what());
}

}  // namespace nmt
