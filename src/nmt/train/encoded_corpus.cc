#include "nmt/train/encoded_corpus.h"

#include <fmt/ranges.h>

#include "nmt/base/numbers.h"
#include "nmt/config/option_checks.h"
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

EncodedCorpus from_text(const TrainingJob& job, Log& log) {
  const TrainOptions& options = job.options;
  PairReader train_pairs(options.train, options.choice, log, job.piped_pairs);
  PairReader valid_pairs(options.valid_files(), options.choice, log);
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
  if (!job.start && !options.word_list) warn_of_few_pairs(corpus, options.train.name(), log);
  std::optional<Corpus> valid;
  if (!options.valid.empty()) {
    plan = {.keeps_references =
                scores_translations(options.validation_metric) || options.tune_search != SearchTuning::none};
    const bool keeps_all = options.choice.rules >= ReadingRules::v2;
    valid = Corpus::read(valid_pairs, keeps_all ? options.corpus.for_any_length() : options.corpus, plan, vocabularies,
                         log);
    if (!options.valid_names.empty()) require_pairs_in_each(options.valid, *valid, "-valid_names");
  }
  return {.vocabularies = std::move(vocabularies),
          .train = corpus,
          .valid = valid,
          .train_languages = train_pairs.files().languages(),
          .valid_languages = valid_pairs.files().languages()};
}

EncodedCorpus from_data_file(const TrainingJob& job, const DataFile& file, Log& log) {
  const TrainOptions& options = job.options;
  log.info("{}: {} pairs", file.path(), with_commas(file.train().size()));
  if (!job.start && !options.word_list) warn_of_few_pairs(file.train(), file.path(), log);
  for (const auto& [corpus, use] : {std::pair(&file.train(), "training"), {file.valid(), "validation"}}) {
    if (corpus == nullptr) continue;
    corpus->unknown(0).report(fmt::format("{}, {}", file.path(), use), "source", log);
    corpus->unknown(1).report(fmt::format("{}, {}", file.path(), use), "target", log);
  }
  Vocabularies vocabularies = file.vocabularies();
  // The file's words stay first, since its pairs are stored as their ids.
  if (job.start && options.update_vocab == VocabularyUpdate::merge)
    vocabularies = with_words_of(file.vocabularies(), job.start->vocabularies());
  const std::vector languages = pair_languages(options.train.source_languages, options.train.target_languages, 1);
  return {.vocabularies = std::move(vocabularies),
          .train = file.train(),
          .valid = file.valid() != nullptr ? std::optional(*file.valid()) : std::nullopt,
          .train_languages = languages,
          .valid_languages = languages};
}

// Validation files that a resumed run is given take the place of the pairs that it holds out.
void hold_out_pairs(int pairs, EncodedCorpus& corpus, Log& log) {
  const CorpusSplit split = hold_out(corpus.train, pairs, corpus.train_languages, corpus.vocabularies);
  const int copies = corpus.train.size() - split.train.size() - split.held_out.size();
  log.info("{} of the {} pairs are held out for validation, and not trained on{}", with_commas(split.held_out.size()),
           with_commas(corpus.train.size()),
           copies > 0 ? fmt::format(". Nor are {} with the same sources", with_commas(copies)) : "");
  corpus.train = split.train;
  if (corpus.valid) return;
  corpus.valid = split.held_out;
  corpus.valid_languages = corpus.train_languages;
}

// A model that has tags for its target languages needs one on every source, even in a run on one language.
void add_language_tags(bool may_grow, EncodedCorpus& corpus) {
  const std::vector<Languages>& pairs = corpus.train_languages;
  const Texts known = tagged_languages(corpus.vocabularies);
  if (known.empty() && std::ranges::count(pairs, pairs[0].target, &Languages::target) == std::ssize(pairs)) return;
  for (const Languages& pair : pairs) {
    if (pair.target.empty())
      throw UsageError("the model translates into {}, so it needs -tgt_lang", fmt::join(known, ", "));
    if (!may_grow && std::ranges::count(known, pair.target) == 0)
      throw UsageError("-tgt_lang {} is new to the model, so it needs -update_vocab extend", pair.target);
    corpus.vocabularies.source.add(language_tag(pair.target));
  }
  for (const Languages& pair : corpus.valid_languages) {
    if (!corpus.vocabularies.source.has(language_tag(pair.target)))
      throw UsageError("-valid_tgt_lang {} is no target language of the model", pair.target);
  }
}

// Only new vocabularies can take marks and tags. A model that lacks the marks still learns the short segments.
void add_own_tokens(const TrainingJob& job, EncodedCorpus& corpus) {
  const bool is_new = !job.start || job.updates_vocabularies;
  if ((job.options.augment && is_new) || (job.start && has_marks(job.start->vocabularies())))
    add_marks(corpus.vocabularies);
  add_language_tags(is_new, corpus);
  if (is_new && !job.options.monolingual.empty()) corpus.vocabularies.source.add(kSyntheticTag);
}

}  // namespace

EncodedCorpus read_corpus(const TrainingJob& job, Log& log) {
  const TrainOptions& options = job.options;
  if (!options.save_vocab.empty()) check_writable("-save_vocab", options.save_vocab + ".src.dict");
  EncodedCorpus corpus = job.data ? from_data_file(job, *job.data, log) : from_text(job, log);
  if (options.hold_out > 0) hold_out_pairs(options.hold_out, corpus, log);
  if (!options.batches.corpus_weights.empty()) require_pairs_in_each(options.train, corpus.train, "-corpus_weights");
  if (corpus.is_multilingual()) require_pairs_in_each(options.train, corpus.train, "its languages");
  add_own_tokens(job, corpus);
  report_vocabularies(corpus.vocabularies, log);
  check_feature_options(options, corpus.vocabularies, log);
  if (!options.save_vocab.empty()) save_vocabularies(options.save_vocab, corpus.vocabularies, options.input_files());
  return corpus;
}

void add_synthetic_pairs(const TrainOptions& options, const CorpusFiles& files, EncodedCorpus& corpus, Log& log) {
  PairReader pairs(files, options.choice, log);
  const Corpus all = Corpus::read(pairs, options.corpus, {}, corpus.vocabularies, log);
  const Corpus& kept = corpus.synthetic.emplace(corpus.valid ? without_targets_of(all, *corpus.valid) : all);
  if (kept.size() < all.size())
    log.info("{} monolingual lines are in the validation set too, and not trained on",
             with_commas(all.size() - kept.size()));
  require_pairs_in_each({.source = options.monolingual}, kept, "-mono_tgt");
  corpus.synthetic_languages = pairs.files().languages();
}

}  // namespace nmt
