#include "nmt/train/training_data.h"

#include <climits>
#include <cmath>
#include <numeric>

#include "nmt/base/numbers.h"
#include "nmt/data/augmentation.h"
#include "nmt/data/resampling.h"
#include "nmt/data/splicing.h"
#include "nmt/text/marks.h"

namespace nmt {
namespace {

Texts file_names(const TrainOptions& options) {
  Texts names = options.train.parts();
  names.insert(names.end(), options.monolingual.begin(), options.monolingual.end());
  return names;
}

void log_mix(const TrainOptions& options, const std::vector<double>& weights, const CorpusMix& mix, Log& log) {
  constexpr double kWarnedFactor = 1.15;
  const Texts names = file_names(options);
  for (int i = 0; i < std::ssize(weights); ++i) {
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

Corpus augmented_pairs(const TrainOptions& options, const EncodedCorpus& corpus, Log& log) {
  if (!options.augment) return corpus.train;
  if (corpus.vocabularies.is_word_list) return spliced(corpus.train, options.seed, log);
  if (reads_plain_text(corpus.vocabularies)) return augmented(corpus.train, corpus.vocabularies, options.seed, log);
  if (options.preset == Preset::none) log.warning("-augment has no effect without subwords, or with word features");
  return corpus.train;
}

std::vector<CorpusPart> tagged_parts(const Corpus& corpus, const std::vector<Languages>& languages,
                                     const Vocabulary& vocabulary, std::string_view further_tag = {}) {
  std::vector<CorpusPart> parts = parts_of(corpus);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const std::string& tag : {std::string(further_tag), language_tag(languages.at(i).target)}) {
      if (vocabulary.has(tag)) parts[i].tags.push_back(vocabulary.id(tag));
    }
  }
  return parts;
}

// The first `real` parts are real, and the others synthetic. Real pairs fill at least half of their languages' share,
// and that share goes by the square root of the pairs, so that a small language is not drowned.
void choose_repeats(std::vector<CorpusPart>& parts, const std::vector<Languages>& languages, std::size_t real) {
  const auto pairs_like = [&](std::size_t part, std::size_t first, std::size_t end) {
    double pairs = 0;
    for (std::size_t i = first; i < end; ++i) {
      if (languages[i] == languages[part])
        pairs += parts[i].repeats * (parts[i].end - parts[i].first) / parts[i].corpus.epochs();
    }
    return pairs;
  };
  const auto repeat_by = [&](const auto& factor_of) {
    std::vector<double> factors;
    for (std::size_t i = 0; i < parts.size(); ++i) factors.push_back(factor_of(i));
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i].repeats *= factors[i];
  };
  repeat_by([&](std::size_t i) {
    return i < real ? std::max(pairs_like(i, real, parts.size()) / pairs_like(i, 0, real), 1.0) : 1;
  });
  double most = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) most = std::max(most, pairs_like(i, 0, parts.size()));
  repeat_by([&](std::size_t i) { return std::sqrt(most / pairs_like(i, 0, parts.size())); });
}

void log_shares(const TrainOptions& options, const Corpus& mixed, const std::vector<Languages>& languages, Log& log) {
  const Texts names = file_names(options);
  for (std::size_t i = 0; const CorpusPart& part : parts_of(mixed)) {
    const auto& [source, target] = languages[i];
    log.info("{:.0f}% of an epoch is of {}{}", 100.0 * (part.end - part.first) / mixed.size(), names[i++],
             target.empty() ? "" : fmt::format(", {} to {}", source.empty() ? "the source" : source, target));
  }
}

Corpus training_pairs(const TrainOptions& options, const EncodedCorpus& corpus, Log& log) {
  const Vocabularies& vocabularies = corpus.vocabularies;
  Corpus pairs = augmented_pairs(options, corpus, log);
  std::vector<Languages> languages = corpus.train_languages;
  std::vector<CorpusPart> parts = tagged_parts(pairs, languages, vocabularies.source);
  const std::size_t real = parts.size();
  if (corpus.synthetic) {
    for (CorpusPart& part :
         tagged_parts(*corpus.synthetic, corpus.synthetic_languages, vocabularies.source, kSyntheticTag))
      parts.push_back(std::move(part));
    languages.insert(languages.end(), corpus.synthetic_languages.begin(), corpus.synthetic_languages.end());
  }
  const bool is_mix = corpus.synthetic || corpus.is_multilingual();
  if (!is_mix && parts[0].tags.empty() && options.subword_dropout == 0) return pairs;

  const bool chooses_shares = is_mix && options.batches.corpus_weights.empty();
  if (chooses_shares) choose_repeats(parts, languages, real);
  Corpus mixed = resampled(std::move(parts), vocabularies, options.subword_dropout, options.seed);
  if (chooses_shares) log_shares(options, mixed, languages, log);
  return mixed;
}

// Monitors take names of letters, digits and underscores.
std::string set_name(const Languages& languages, const Texts& taken) {
  std::string stem = languages.source.empty() || languages.target.empty() ? languages.source + languages.target
                                                                          : languages.source + '_' + languages.target;
  std::ranges::replace(stem, '-', '_');
  std::string name = stem;
  for (int number = 2; std::ranges::count(taken, name) > 0; ++number) name = fmt::format("{}_{}", stem, number);
  return name;
}

// A small file may have none of the pairs that are held out.
void add_validation(const TrainOptions& options, const EncodedCorpus& corpus, Corpus valid, TrainingData& data) {
  data.set_names = options.valid_names;
  std::vector<CorpusPart> parts = tagged_parts(valid, corpus.valid_languages, corpus.vocabularies.source);
  const auto is_empty = [](const CorpusPart& part) { return part.first == part.end; };
  for (std::size_t i = 0; i < parts.size() && corpus.is_multilingual() && options.valid_names.empty(); ++i) {
    if (!is_empty(parts[i])) data.set_names.push_back(set_name(corpus.valid_languages[i], data.set_names));
  }
  std::erase_if(parts, is_empty);
  if (corpus.is_multilingual() || !parts[0].tags.empty()) valid = resampled(std::move(parts), corpus.vocabularies);
  data.valid = validation_batches(std::move(valid), options, data.set_names.size());
}

}  // namespace

// The order of validation's pairs changes no score, and sorted batches are faster. Weights keep the named sets apart.
Batches validation_batches(Corpus corpus, const TrainOptions& options, std::size_t sets) {
  BatchOptions sorted = options.batches;
  sorted.sort = true;
  sorted.sampling = {};
  // Sentences that are longer than any of training come in smaller batches, which then need no more memory.
  if (sorted.max_tokens == 0)
    sorted.max_tokens = static_cast<int>(
        std::min<std::int64_t>(std::int64_t{sorted.max_batch_size} * options.corpus.source.seq_length, INT_MAX));
  sorted.corpus_weights.assign(sets, 1);
  return {std::move(corpus), sorted, static_cast<std::uint64_t>(options.seed)};
}

TrainingData make_batches(const TrainOptions& options, const EncodedCorpus& corpus, Log& log) {
  BatchOptions batches = options.batches;
  if (!corpus.synthetic && !batches.corpus_weights.empty())
    batches.corpus_weights.resize(corpus.train_languages.size());
  TrainingData data{corpus.vocabularies, Batches(training_pairs(options, corpus, log), batches, options.seed)};
  log_mix(options, batches.corpus_weights, data.train.mix(), log);
  if (corpus.valid) add_validation(options, corpus, *corpus.valid, data);
  log.info("Batches: {} for training, {} for validation",
           with_commas(std::llround(data.train.size() / data.train.corpus().epochs())),
           with_commas(data.valid ? data.valid->size() : 0));
  if (batches.sampling.pairs > 0) log.info("-sample gives each epoch {} updates", with_commas(data.train.updates()));
  return data;
}

TrainingData read_training_data(const TrainingJob& job, Log& log) {
  if (!job.options.monolingual.empty()) log.info("The figures below leave out -mono_tgt, which has no sources yet");
  return make_batches(job.options, read_corpus(job, log), log);
}

}  // namespace nmt
