#include "nmt/train/training_data.h"

#include "nmt/base/numbers.h"
#include "nmt/base/output_checks.h"

namespace nmt {
namespace {

// The order of validation's pairs changes no score, and sorted batches are faster.
Batches validation_batches(Corpus corpus, const TrainOptions& options) {
  BatchOptions sorted = options.batches;
  sorted.sort = true;
  return {std::move(corpus), sorted, static_cast<std::uint64_t>(options.seed)};
}

TrainingData from_text(const TrainOptions& options, const Checkpoint* start, Log& log) {
  PairReader train_pairs(options.train, options.choice, log);
  PairReader valid_pairs(options.valid, options.choice, log);
  Vocabularies vocabularies = start != nullptr ? start->vocabularies() : Vocabularies{};
  Reading how =
      start != nullptr ? Reading{} : prepare_vocabularies(options, options.seed, train_pairs, vocabularies, log);
  Batches train(Corpus::read(train_pairs, options.corpus, how, vocabularies, log), options.batches, options.seed);
  std::optional<Batches> valid;
  if (!options.valid.empty()) {
    how = {.keeps_references = scores_translations(options.validation_metric)};
    valid = validation_batches(Corpus::read(valid_pairs, options.corpus, how, vocabularies, log), options);
  }
  return {std::move(vocabularies), std::move(train), std::move(valid)};
}

TrainingData from_data_file(const TrainOptions& options, const DataFile& file, Log& log) {
  log.info("{}: {} pairs", file.path(), with_commas(file.train().size()));
  for (const auto& [corpus, use] : {std::pair(&file.train(), "training"), {file.valid(), "validation"}}) {
    if (corpus == nullptr) continue;
    corpus->unknown(0).report(fmt::format("{}, {}", file.path(), use), "source", log);
    corpus->unknown(1).report(fmt::format("{}, {}", file.path(), use), "target", log);
  }
  TrainingData data{file.vocabularies(), Batches(file.train(), options.batches, options.seed)};
  if (file.valid() != nullptr) data.valid = validation_batches(*file.valid(), options);
  return data;
}

}  // namespace

TrainingData read_training_data(const TrainingJob& job, Log& log) {
  const TrainOptions& options = job.options;
  if (!options.save_vocab.empty()) check_writable("-save_vocab", options.save_vocab + ".src.dict");
  TrainingData data =
      job.data ? from_data_file(options, *job.data, log) : from_text(options, job.start ? &*job.start : nullptr, log);
  log.info("Vocabularies: source {}, target {}", with_commas(data.vocabularies.source.size()),
           with_commas(data.vocabularies.target.size()));
  log.info("Batches: {} for training, {} for validation", with_commas(data.train.size()),
           with_commas(data.valid ? data.valid->size() : 0));
  if (!options.save_vocab.empty()) save_vocabularies(options.save_vocab, data.vocabularies);
  return data;
}

}  // namespace nmt
