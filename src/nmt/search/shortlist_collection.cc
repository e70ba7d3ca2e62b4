#include "nmt/search/shortlist_collection.h"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <optional>

#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/io/sentence_reader.h"
#include "nmt/model/network.h"
#include "nmt/text/token_survey.h"
#include "nmt/text/tokenized_text.h"
#include "nmt/text/tokenizer.h"

namespace nmt {
namespace {

// The attention that each target word has paid to one source word. A list that grows too long loses its least,
// which bounds the memory for any corpus.
class AttentionTotals {
 public:
  void add(WordId word, float weight, std::size_t kept) {
    totals_.push_back({word, weight});
    if (totals_.size() >= 2 * kept) keep_best(kept);
  }

  // Returns the words with the most attention, leaving out those that are excluded.
  [[nodiscard]] std::vector<WordId> best(std::size_t count, const std::vector<bool>& excluded) {
    std::erase_if(totals_, [&](const ScoredWord& total) { return excluded[total.word]; });
    keep_best(count);
    std::vector<WordId> words;
    for (const ScoredWord& total : totals_) words.push_back(total.word);
    return words;
  }

 private:
  struct ScoredWord {
    WordId word;
    float weight;
  };

  void keep_best(std::size_t count) {
    std::ranges::stable_sort(totals_, {}, &ScoredWord::word);
    std::vector<ScoredWord> merged;
    for (const auto [word, weight] : totals_) {
      if (merged.empty() || merged.back().word != word) merged.push_back({word, 0});
      merged.back().weight += weight;
    }
    std::ranges::stable_sort(merged, std::greater{}, &ScoredWord::weight);
    merged.resize(std::min(count, merged.size()));
    totals_ = std::move(merged);
  }

  std::vector<ScoredWord> totals_;
};

class ShortlistCollector {
 public:
  ShortlistCollector(Model& model, const ShortlistOptions& options)
      : model_(model),
        options_(options),
        target_counts_(model.vocabularies().target.size()),
        totals_(model.vocabularies().source.size()) {}

  void add(const Batch& batch) {
    Capacity needed = capacity_;
    needed.include(model_.backend(), batch);
    if (std::exchange(capacity_, needed) != needed) network_.emplace(model_, needed, kernels::Purpose::inference);
    const std::vector<std::vector<float>> attention = network_->attend(batch);  // NOLINT(*-optional-access)
    for (std::size_t i = 0; i < batch.size(); ++i) count(batch[i], attention[i]);
  }

  [[nodiscard]] Shortlist finish() {
    Shortlist shortlist{.frequent = frequent_words(), .offsets = {0}};
    std::vector<bool> is_frequent(target_counts_.size());
    for (const WordId word : shortlist.frequent) is_frequent[word] = true;
    const Vocabularies& vocabularies = model_.vocabularies();
    for (WordId word = 0; word < vocabularies.source.size(); ++word) {
      std::vector<WordId> words = totals_[word].best(options_.translations, is_frequent);
      // Names and numbers often stay as they are, whether or not this corpus shows it.
      const WordId same = vocabularies.target.id(vocabularies.source.words()[word]);
      if (!is_frequent[same] && std::ranges::count(words, same) == 0) words.push_back(same);
      shortlist.translations.insert(shortlist.translations.end(), words.begin(), words.end());
      shortlist.offsets.push_back(static_cast<std::int32_t>(shortlist.translations.size()));
    }
    return shortlist;
  }

 private:
  void count(const Example& pair, const std::vector<float>& attention) {
    constexpr float kLeastWeight = 0.01F;
    const std::size_t kept = options_.frequent + 4 * options_.translations;
    for (auto weight = attention.begin(); const WordId target : pair.target) {
      ++target_counts_[target];
      for (const WordId source : pair.source) {
        if (*weight >= kLeastWeight) totals_[source].add(target, *weight, kept);
        ++weight;
      }
    }
  }

  [[nodiscard]] std::vector<WordId> frequent_words() const {
    std::vector<WordId> words(target_counts_.size());
    std::iota(words.begin(), words.end(), 0);
    std::ranges::stable_sort(words.begin() + kSpecialCount, words.end(), std::greater{},
                             [&](WordId word) { return target_counts_[word]; });
    words.resize(std::min<std::size_t>(words.size(), kSpecialCount + options_.frequent));
    std::ranges::sort(words);
    return words;
  }

  Model& model_;
  const ShortlistOptions& options_;
  Capacity capacity_;
  std::optional<Network> network_;
  std::vector<std::int64_t> target_counts_;
  std::vector<AttentionTotals> totals_;  // Each source word has one.
};

TokenizedText read_side(const SentenceReader& reader, int side, const Vocabularies& vocabularies,
                        TokenSurvey& survey) try {
  check_sentence(reader.line(), vocabularies.feature_count(side), vocabularies.rules);
  TokenizedText text = (side == 0 ? tokenize_source : tokenize_target)(reader.line(), vocabularies);
  for (std::size_t i = 0; i < text.ids.size(); ++i) survey.add(text.tokens[i], text.ids[i] != kUnknown);
  return text;
} catch (const Error& error) {
  throw Error("{}, line {}: {}", reader.name(), reader.line_number(), error.what());
}

}  // namespace

Shortlist collect_shortlist(Model& model, const ShortlistOptions& options, Log& log) {
  constexpr std::size_t kBatchTokens = 4096;
  if (model.options().shortens_source())
    throw UsageError("-shortlist_src needs an attention weight for each source word, which a pdbrnn model has not");
  const std::vector<std::string> paths{options.source, options.target};
  // In files, a mismatch is found before any work. In a pipe it shows at the end.
  if (std::ranges::all_of(paths, can_read_twice)) {
    for (std::vector<SentenceReader> ahead(paths.begin(), paths.end()); next_in_step(ahead);) {
    }
  }
  std::vector<SentenceReader> readers(paths.begin(), paths.end());
  ShortlistCollector collector(model, options);
  TokenSurvey source_survey;
  TokenSurvey target_survey;
  Batch batch;
  std::int64_t pairs = 0;
  std::size_t tokens = 0;
  while (next_in_step(readers)) {
    const auto texts = std::make_shared<std::array<TokenizedText, 2>>();
    auto& [source, target] = *texts;
    source = read_side(readers[0], 0, model.vocabularies(), source_survey);
    target = read_side(readers[1], 1, model.vocabularies(), target_survey);
    if (source.ids.empty() || target.ids.empty()) continue;
    ++pairs;
    tokens += source.ids.size() + target.ids.size();
    batch.push_back(
        {.source = source.ids, .target = target.ids, .storage = texts, .labels = {source.labels, target.labels}});
    if (tokens < kBatchTokens) continue;
    collector.add(std::exchange(batch, {}));
    tokens = 0;
  }
  if (!batch.empty()) collector.add(batch);
  for (const SentenceReader& reader : readers) reader.check_encoding(log);
  if (pairs == 0) throw Error("{} and {} have no pair with a sentence on both sides", options.source, options.target);
  source_survey.unknown().report(options.source, "source", log);
  target_survey.unknown().report(options.target, "target", log);

  Shortlist shortlist = collector.finish();
  log.info("Shortlist from {} pairs: {} frequent words, and {} translations of source words", with_commas(pairs),
           with_commas(std::ssize(shortlist.frequent) - kSpecialCount),
           with_commas(std::ssize(shortlist.translations)));
  return shortlist;
}

}  // namespace nmt
