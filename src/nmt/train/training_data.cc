#include "nmt/train/training_data.h"

#include "nmt/storage/file.h"
#include "nmt/text/dictionary_file.h"

namespace nmt {
namespace {

void save_side(const std::string& prefix, const Vocabulary& vocabulary, const Segmenter& segmenter) {
  write_dictionary(prefix + ".dict", vocabulary);
  if (segmenter.subwords) write_file(prefix + ".model", segmenter.subwords->bytes());
}

}  // namespace

TrainingData read_training_data(const TrainOptions& options, const Vocabularies* given, Log& log) {
  const CorpusOptions& sides = options.corpus;
  const auto seed = static_cast<std::uint64_t>(options.seed);
  if (!options.save_vocab.empty()) check_output("-save_vocab", options.save_vocab + ".src.dict");
  PairReader train_pairs(options.train, log);
  PairReader valid_pairs(options.valid, log);

  Vocabularies vocabularies = given != nullptr ? *given : Vocabularies{};
  Corpus::Reading how;
  if (given == nullptr) {
    how = {sides.source.vocab.empty(), sides.target.vocab.empty()};
    if (!how.makes_source_vocabulary) vocabularies.source = read_dictionary(sides.source.vocab, log);
    if (!how.makes_target_vocabulary) vocabularies.target = read_dictionary(sides.target.vocab, log);
    set_up_subwords(options.subwords, sides, seed, train_pairs, vocabularies, log);
  }
  Batches train(Corpus::read(train_pairs, sides, how, vocabularies, log), options.batches, seed);
  std::optional<Batches> valid;
  if (!options.valid.empty()) {
    how = {.keeps_references = options.validation_metric == ValidationMetric::bleu};
    valid.emplace(Corpus::read(valid_pairs, sides, how, vocabularies, log), options.batches, seed);
  }

  log.info("Vocabularies: source {}, target {}", with_commas(vocabularies.source.size()),
           with_commas(vocabularies.target.size()));
  log.info("Batches: {} for training, {} for validation", with_commas(train.size()),
           with_commas(valid ? valid->size() : 0));
  if (!options.save_vocab.empty()) {
    save_side(options.save_vocab + ".src", vocabularies.source, vocabularies.source_segmenter);
    save_side(options.save_vocab + ".tgt", vocabularies.target, vocabularies.target_segmenter);
  }
  return {std::move(vocabularies), std::move(train), std::move(valid)};
}

}  // namespace nmt
