#include "nmt/train/search_tuning.h"

#include <cmath>
#include <map>

#include "nmt/base/log_sinks.h"
#include "nmt/base/numbers.h"
#include "nmt/checkpoint/finished_model.h"
#include "nmt/data/resampling.h"
#include "nmt/metrics/corpus_scorer.h"
#include "nmt/translate/output_form.h"
#include "nmt/translate/translator.h"

namespace nmt {
namespace {

struct TuningSet {
  std::vector<TextRequest> sources;
  std::vector<std::string> references;
  double source_tokens = 0;
  double reference_tokens = 0;
  double reference_bytes = 0;
};

// Returns at most so many pairs for each key of TunedSearches, spread evenly over its files.
std::map<std::string, TuningSet> tuning_sets(const EncodedCorpus& corpus, const Corpus& valid, std::size_t most) {
  const Vocabularies& vocabularies = corpus.vocabularies;
  const bool has_tags = !tagged_languages(vocabularies).empty();
  std::map<std::string, std::vector<int>> pairs;
  for (auto languages = corpus.valid_languages.begin(); const CorpusPart& part : parts_of(valid)) {
    for (int pair = part.first; pair < part.end; ++pair) pairs[has_tags ? languages->target : ""].push_back(pair);
    ++languages;
  }
  std::map<std::string, TuningSet> sets;
  for (const auto& [language, all] : pairs) {
    const std::size_t count = std::min(all.size(), most);
    for (std::size_t i = 0; i < count; ++i) {
      const int pair = all[i * all.size() / count];
      const Example example = valid.batch(std::array{pair})[0];
      TuningSet& set = sets[language];
      set.sources.push_back(
          {join_with_labels(vocabularies.source.to_tokens(example.source), example.labels[0], vocabularies, 0)});
      set.reference_bytes += static_cast<double>(set.references.emplace_back(valid.references().at(pair)).size());
      set.source_tokens += static_cast<double>(example.source.size());
      set.reference_tokens += static_cast<double>(example.target.size());
    }
  }
  return sets;
}

// Finds the search for one target language, one setting after the other.
class SearchTuner {
 public:
  SearchTuner(Translator& translator, std::string language, const TuningSet& set, BleuTokenizer tokenizer,
              StopToken& stop, Log& log)
      : translator_(translator),
        language_(std::move(language)),
        set_(set),
        tokenizer_(tokenizer),
        stop_(stop),
        log_(log) {}

  // The scores rise with the length and then fall, so the first step down ends the climb. chrF alone would go on
  // rising, so translations that are as long as the references end it too.
  void tune_beam() {
    attempt({});
    const auto ratio = [&](double factor) {
      return std::round(100 * factor * set_.reference_tokens / set_.source_tokens) / 100;
    };
    for (const double factor : {0.95, 1.1, 1.25, 1.4}) {
      if (best_bytes_ >= set_.reference_bytes || !attempt({.length_ratio = ratio(factor)})) break;
    }
    // The first step may have passed the peak. Length trades BLEU for chrF, so the shorter wins a near tie.
    if (best_.length_ratio == ratio(0.95)) attempt({.length_ratio = ratio(0.8)}, -kMarginForSideEffects);
    for (const int tokens : {3, 2}) {
      if (!attempt({.length_ratio = best_.length_ratio, .block_ngram_repeat = tokens}, kMarginForSideEffects)) break;
    }
  }

  // A weak model gains from MBR, which favours long translations by itself. A good one gains from a wider beam.
  void try_slow_searches() {
    constexpr int kWideBeam = 12;
    constexpr int kSamples = 48;
    constexpr double kShorter = 0.85;
    TunedSearch wide = best_;
    wide.beam_size = kWideBeam;
    TunedSearch mbr = best_;
    mbr.mbr = kSamples;
    mbr.length_ratio = std::round(100 * kShorter * best_.length_ratio) / 100;
    attempt(wide);
    attempt(mbr, kMarginForSideEffects);
  }

  [[nodiscard]] const TunedSearch& best() const { return best_; }
  [[nodiscard]] std::string title() const { return language_.empty() ? "Search" : "Search for " + language_; }

 private:
  // MBR is slow, and barring repeats harms the rare text that needs them, so neither is taken for a slight gain.
  static constexpr double kMarginForSideEffects = 0.2;

  // Returns whether the search is the best so far, by this margin.
  bool attempt(const TunedSearch& search, double margin = 0) {
    if (stop_.stop_code() != 0) return false;
    CallOptions options{.target_language = language_};
    search.apply_to(options);
    options.given = {true, true, true, true};  // A search that the file has already must not show through.
    const PreparedCall call = translator_.prepare(options);
    const OutputForm form(translator_.vocabularies(), call);
    CorpusScorer scorer(tokenizer_);
    double bytes = 0;
    for (auto reference = set_.references.begin();
         const TextTranslation& one : translator_.translate(set_.sources, call)) {
      const std::string text = form.scored_translation(one.best().text);
      scorer.add(text, {reference++, 1});
      bytes += static_cast<double>(text.size());
    }
    log_.info("{} {}: chrF {:.2f}, BLEU {:.2f}", title(), search.flags(), scorer.chrf(), scorer.bleu());
    const double score = scorer.chrf() + scorer.bleu();
    if (best_score_ && score <= *best_score_ + margin) return false;
    best_ = search;
    best_score_ = score;
    best_bytes_ = bytes;
    return true;
  }

  Translator& translator_;
  std::string language_;
  const TuningSet& set_;
  BleuTokenizer tokenizer_;
  StopToken& stop_;
  Log& log_;
  TunedSearch best_;
  std::optional<double> best_score_;
  double best_bytes_ = 0;
};

}  // namespace

void tune_search(const std::string& path, const TrainOptions& options, const EncodedCorpus& corpus, StopToken& stop,
                 Log& log) {
  if (!corpus.valid) return;
  const bool tries_mbr = options.tune_search == SearchTuning::mbr;
  NullSink nowhere;
  Log quiet(nowhere);
  Translator translator({.models = {path}, .device = options.device, .precision_is_set = true}, quiet);
  translator.load(translator.prepare({}));
  nlohmann::json searches;
  for (const auto& [language, set] :
       tuning_sets(corpus, *corpus.valid, tries_mbr && !corpus.is_multilingual() ? 1000 : 500)) {
    SearchTuner tuner(translator, language, set, options.bleu_tokenize, stop, log);
    log.info("{} is tuned on {} validation pairs", tuner.title(), with_commas(set.sources.size()));
    tuner.tune_beam();
    if (tries_mbr) tuner.try_slow_searches();
    if (stop.stop_code() != 0) return;
    log.info("{} is now {}", tuner.title(), tuner.best().flags());
    searches[language] = tuner.best().to_json();
  }
  set_search(path, searches);
  log.info("Saved {} with that search", path);
}

}  // namespace nmt
