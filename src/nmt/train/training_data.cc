#include "nmt/train/training_data.h"

#include <climits>
#include <cmath>
#include <numeric>

#include "nmt/base/numbers.h"
#include "nmt/config/option_checks.h"
#include "nmt/data/augmentation.h"
#include "nmt/data/corpus_checks.h"
#include "nmt/data/hold_out.h"
#include "nmt/io/output_checks.h"
#include "nmt/text/marks.h"
#include "nmt/train/vocabulary_update.h"

namespace nmt {
namespace {

void require_pairs_in_each(const CorpusFiles& files, const Corpus& corpus, std::string_view flag) {
  for (std::size_t i = 0; i < corpus.file_ends().size(); ++i) {
    if (corpus.file_ends()[i] == (i == 0 ? 0 : corpus.file_ends()[i - 1]))
      throw Error("{} has no pair left for {}", files.parts()[i], flag);
  }
}

void warn_of_few_pairs(const Corpus& corpus, const std::string& name, Log& log) {
  constexpr int kFewestPairs = 500;
  if (corpus.size() >= kFewestPairs) return;
  log.warning(
      "{}: {} pairs are too few for a new model, which needs thousands. To adapt one that exists, add -train_from",
      name, corpus.size());
}

void log_mix(const TrainOptions& options, const CorpusMix& mix, Log& log) {
  constexpr double kWarnedFactor = 1.15;
  const std::vector<double>& weights = options.batches.corpus_weights;
  const std::vector<std::string> names = options.train.parts();
  for (int i = 0; i < std::ssize(names); ++i) {
    log.info("An epoch has about {} pairs of {} ({:.0f}%)", with_commas(std::llround(mix.epoch_pairs(i))), names[i],
             100 * mix.share(i));
    const double wanted = weights[i] / std::reduce(weights.begin(), weights.end());
    const double ratio = mix.share(i) / wanted;
    if (ratio > kWarnedFactor || ratio < 1 / kWarnedFactor) {
      log.warning("-corpus_weights asks for {:.3g}% of {}, but an epoch takes whole updates. Lower -max_batch_size",
                  100 * wanted, names[i]);
    }
  }
}

// Only new vocabularies can take the marks. A model that lacks them still learns the short segments.
Corpus training_pairs(const TrainingJob& job, const Corpus& corpus, Vocabularies& vocabularies, Log& log) {
  const bool is_new = !job.start || job.updates_vocabularies;
  if ((job.options.augment && is_new) || (job.start && has_marks(job.start->vocabularies()))) add_marks(vocabularies);
  if (!job.options.augment) return corpus;
  if (reads_plain_text(vocabularies)) return augmented(corpus, vocabularies, job.options.seed, log);
  if (job.options.preset == Preset::none) log.warning("-augment has no effect without subwords, or with word features");
  return corpus;
}

// Validation files that a resumed run is given take the place of the pairs that it holds out.
TrainingData batched(const TrainingJob& job, Vocabularies vocabularies, Corpus corpus, std::optional<Corpus> valid,
                     Log& log) {
  const TrainOptions& options = job.options;
  if (options.hold_out > 0) {
    const CorpusSplit split = hold_out(corpus, options.hold_out, vocabularies);
    const int copies = corpus.size() - split.train.size() - split.held_out.size();
    log.info("{} of the {} pairs are held out for validation, and not trained on{}", with_commas(split.held_out.size()),
             with_commas(corpus.size()),
             copies > 0 ? fmt::format(". Nor are {} with the same sources", with_commas(copies)) : "");
    corpus = split.train;
    if (!valid) valid = split.held_out;
  }
  const bool mixes = !options.batches.corpus_weights.empty();
  if (mixes) require_pairs_in_each(options.train, corpus, "-corpus_weights");
  Batches train(training_pairs(job, corpus, vocabularies, log), options.batches, options.seed);
  if (mixes) log_mix(options, train.mix(), log);
  TrainingData data{std::move(vocabularies), std::move(train)};
  if (valid) data.valid = validation_batches(*valid, options);
  return data;
}

TrainingData from_text(const TrainingJob& job, Log& log) {
  const TrainOptions& options = job.options;
  PairReader train_pairs(options.train, options.choice, log, job.piped_pairs);
  PairReader valid_pairs(options.valid, options.choice, log);
  CorpusChecks checks(train_pairs, valid_pairs);
  Vocabularies vocabularies;
  EncodingPlan plan;
  if (!job.start) {
    plan = prepare_vocabularies(options, options.seed, train_pairs, vocabularies, log, thread_count_of(options.device));
  } else if (job.updates_vocabularies) {
    plan = prepare_updated_vocabularies(options, job.start->vocabularies(), train_pairs, vocabularies, log);
  } else {
    vocabularies = job.start->vocabularies();
  }
  const Corpus corpus = Corpus::read(train_pairs, options.corpus, plan, vocabularies, log);
  checks.report(log);
  if (job.start) checks.compare_with_model(job.start->vocabularies(), job.start->path(), log);
  if (!job.start) warn_of_few_pairs(corpus, options.train.name(), log);
  std::optional<Corpus> valid;
  if (!options.valid.empty()) {
    plan = {.keeps_references = scores_translations(options.validation_metric)};
    const bool keeps_all = options.choice.rules >= ReadingRules::v2;
    valid = Corpus::read(valid_pairs, keeps_all ? options.corpus.for_any_length() : options.corpus, plan, vocabularies,
                         log);
    if (!options.valid_names.empty()) require_pairs_in_each(options.valid, *valid, "-valid_names");
  }
  return batched(job, std::move(vocabularies), corpus, valid, log);
}

TrainingData from_data_file(const TrainingJob& job, const DataFile& file, Log& log) {
  const TrainOptions& options = job.options;
  log.info("{}: {} pairs", file.path(), with_commas(file.train().size()));
  if (!job.start) warn_of_few_pairs(file.train(), file.path(), log);
  for (const auto& [corpus, use] : {std::pair(&file.train(), "training"), {file.valid(), "validation"}}) {
    if (corpus == nullptr) continue;
    corpus->unknown(0).report(fmt::format("{}, {}", file.path(), use), "source", log);
    corpus->unknown(1).report(fmt::format("{}, {}", file.path(), use), "target", log);
  }
  Vocabularies vocabularies = file.vocabularies();
  // The file's words stay first, since its pairs are stored as their ids.
  if (job.start && options.update_vocab == VocabularyUpdate::merge)
    vocabularies = with_words_of(file.vocabularies(), job.start->vocabularies());
  return batched(job, std::move(vocabularies), file.train(),
                 file.valid() != nullptr ? std::optional(*file.valid()) : std::nullopt, log);
}

}  // namespace

// The order of validation's pairs changes no score, and sorted batches are faster. Weights keep the named sets apart.
Batches validation_batches(Corpus corpus, const TrainOptions& options) {
  BatchOptions sorted = options.batches;
  sorted.sort = true;
  sorted.sampling = {};
  // Sentences that are longer than any of training come in smaller batches, which then need no more memory.
  if (sorted.max_tokens == 0)
    sorted.max_tokens = static_cast<int>(
        std::min<std::int64_t>(std::int64_t{sorted.max_batch_size} * options.corpus.source.seq_length, INT_MAX));
  sorted.corpus_weights.assign(options.valid_names.size(), 1);
  return {std::move(corpus), sorted, static_cast<std::uint64_t>(options.seed)};
}

TrainingData read_training_data(const TrainingJob& job, Log& log) {
  const TrainOptions& options = job.options;
  if (!options.save_vocab.empty()) check_writable("-save_vocab", options.save_vocab + ".src.dict");
  TrainingData data = job.data ? from_data_file(job, *job.data, log) : from_text(job, log);
  report_vocabularies(data.vocabularies, log);
  check_feature_options(options, data.vocabularies, log);
  log.info("Batches: {} for training, {} for validation", with_commas(data.train.size()),
           with_commas(data.valid ? data.valid->size() : 0));
  if (options.batches.sampling.pairs > 0)
    log.info("-sample gives each epoch {} updates", with_commas(data.train.updates()));
  if (!options.save_vocab.empty()) save_vocabularies(options.save_vocab, data.vocabularies, options.input_files());
  return data;
}

}  // namespace nmt
